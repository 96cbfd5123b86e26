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

WORKDIR /
