# Targets: `service` (no PyTorch), `cloud` and `postgres`. The context is the repository's root.
ARG PYTHON_IMAGE=python:3.14-slim
ARG POSTGRES_IMAGE=postgres:17

FROM ${PYTHON_IMAGE} AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# Later stages copy only these lists, so they stay cached until a dependency changes.
FROM base AS requirements
WORKDIR /lists
COPY pyproject.toml deploy/list_requirements.py ./
RUN python list_requirements.py

FROM base AS wheel
WORKDIR /source
COPY --from=requirements /lists/build.txt /tmp/
RUN pip install --requirement /tmp/build.txt
COPY pyproject.toml README.md ./
COPY shared shared
COPY services services
RUN pip wheel --no-deps --no-build-isolation --wheel-dir /wheel .

FROM base AS dependencies
COPY --from=requirements /lists/service.txt /tmp/
RUN pip install --requirement /tmp/service.txt
# A new volume takes its owner and mode from the folder that it is mounted on.
RUN groupadd --gid 10001 shaftwatch \
    && useradd --uid 10001 --gid 10001 --no-log-init --create-home shaftwatch \
    && install --directory --owner 10001 --group 10001 --mode 700 /data \
        /data/registry /data/cloud /data/edge /data/monitor /data/broker /data/postgres /data/client \
        /data/witness /data/witness-1/witness /data/witness-2/witness /data/witness-3/witness
ENV SHAFTWATCH_DATA_DIR=/data SHAFTWATCH_HOST=0.0.0.0 PYTHONUNBUFFERED=1

FROM dependencies AS service
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-deps /tmp/wheel/*.whl
COPY --chown=10001:10001 deploy/healthcheck.py deploy/simulator.py /opt/shaftwatch/
USER 10001:10001

FROM dependencies AS cloud
# pip alone would take PyTorch's CUDA build, of several gigabytes. uv knows where the CPU one is.
ARG TORCH_INDEX_URL=
COPY --from=requirements /lists/torch.txt /lists/train.txt /tmp/
RUN if [ -n "$TORCH_INDEX_URL" ]; then source="--index-url=$TORCH_INDEX_URL"; fi \
    && pip install uv \
    && uv pip install --system --break-system-packages --no-cache --no-deps \
        "${source:---torch-backend=cpu}" --requirements /tmp/torch.txt \
    && pip uninstall --yes uv \
    && pip install --requirement /tmp/train.txt
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-deps /tmp/wheel/*.whl
COPY --chown=10001:10001 deploy/healthcheck.py /opt/shaftwatch/
USER 10001:10001

# The script is copied, not mounted, so the checkout's owner, mode and SELinux label do not matter.
FROM ${POSTGRES_IMAGE} AS postgres
COPY --chown=10001:10001 deploy/databases.sql /docker-entrypoint-initdb.d/
USER 10001:10001
