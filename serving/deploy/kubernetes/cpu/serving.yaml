# TF Serving on a run folder, which is the root of the volume claim sana-run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sana
spec:
  replicas: 1
  selector:
    matchLabels:
      app: sana
  template:
    metadata:
      labels:
        app: sana
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /monitoring/prometheus/metrics
    spec:
      # The server has no handler for SIGTERM, so as process 1 it would ignore it.
      shareProcessNamespace: true
      containers:
        - name: serving
          image: tensorflow/serving:2.16.1
          # The image's entry script does not pass SIGTERM on.
          command: [tensorflow_model_server]
          args:
            - --port=8500
            - --rest_api_port=8501
            - --model_config_file_poll_wait_seconds=5
            - --model_config_file=/config/models.config
            - --enable_batching
            - --batching_parameters_file=/config/batching.config
            - --monitoring_config_file=/config/monitoring.config
          ports:
            - name: grpc
              containerPort: 8500
            - name: rest
              containerPort: 8501
          # The status route answers 200 while a model loads. The metadata route needs it loaded.
          startupProbe:
            httpGet:
              path: /v1/models/sana/metadata
              port: rest
            periodSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /v1/models/sana/metadata
              port: rest
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket:
              port: grpc
          # It stops at once, so the Service must first stop sending it requests.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "10"]
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 4Gi
          volumeMounts:
            - name: run
              subPath: serving
              mountPath: /models/sana
              readOnly: true
            - name: run
              subPath: deploy
              mountPath: /config
              readOnly: true
      volumes:
        - name: run
          persistentVolumeClaim:
            claimName: sana-run
            readOnly: true
---
apiVersion: v1
kind: Service
metadata:
  name: sana
spec:
  selector:
    app: sana
  ports:
    - name: grpc
      port: 8500
    - name: rest
      port: 8501
