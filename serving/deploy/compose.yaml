# TF Serving on a run folder. The copy in a run has the tag that suits its model:
#   SANA_RUN=$PWD/run docker compose -f run/deploy/compose.yaml --profile cpu up
x-serving: &serving
  restart: unless-stopped
  ports:
    - 127.0.0.1:8500:8500
    - 127.0.0.1:8501:8501
  volumes:
    - ${SANA_RUN:?Set SANA_RUN to the absolute path of a run}/${SANA_MODELS:-serving}:/models/sana:ro
    - ${SANA_RUN}/deploy:/config:ro
  # The image's entry script does not pass SIGTERM on. The server has no handler for it, so as
  # process 1 it would ignore it.
  init: true
  entrypoint: [tensorflow_model_server]
  command:
    - --port=8500
    - --rest_api_port=8501
    - --model_config_file_poll_wait_seconds=5
    - --model_config_file=/config/models.config
    - --enable_batching
    - --batching_parameters_file=/config/batching.config
    - --monitoring_config_file=/config/monitoring.config
  # The image has no curl. The status route answers 200 while loading too, hence the grep.
  healthcheck:
    test:
      - CMD
      - bash
      - -c
      - >-
        exec 3<>/dev/tcp/127.0.0.1/8501 &&
        printf 'GET /v1/models/sana HTTP/1.0\r\n\r\n' >&3 && grep -q AVAILABLE <&3
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  cpu:
    <<: *serving
    profiles: [cpu]
    image: tensorflow/serving:${TF_SERVING_VERSION:-2.16.1}
  gpu:
    <<: *serving
    profiles: [gpu]
    image: tensorflow/serving:${TF_SERVING_VERSION:-2.16.1}-gpu
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
