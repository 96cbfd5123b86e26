# The image for `sana compile --image`:
#   docker build -t IMAGE .                      (with CUDA libraries)
#   docker build -t IMAGE --build-arg GPU=0 .    (without)
FROM python:3.10-bookworm

ARG GPU=1
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
WORKDIR /opt/sana

COPY requirements.txt .
RUN pip install --no-deps -r requirements.txt && \
    if [ "$GPU" = 1 ]; then pip install -c requirements.txt "tensorflow[and-cuda]==2.16.2"; fi

COPY . .
RUN pip install --no-deps .

# GKE and Vertex mount the node's driver here, and do not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64

# Kubeflow's launcher stages artifacts in these folders. Any user that a cluster imposes may write.
RUN useradd --create-home --uid 1000 sana && install -d -m 1777 /gcs /minio /s3
# Kubernetes can check runAsNonRoot only against a number.
USER 1000:1000
WORKDIR /home/sana
