FROM python:3.11.13-slim-bookworm AS base
ENV VENV=/opt/facewire

FROM base AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY docker docker
COPY models_store models_store
COPY clients/web clients/web
COPY service service
RUN python -m venv "$VENV" && "$VENV/bin/pip" install --no-cache-dir -c docker/constraints.txt . && cp docker/healthy "$VENV/bin"

FROM base
RUN useradd --uid 10001 facewire && install -d -o facewire -m 700 /data
COPY --from=build $VENV $VENV
USER 10001
ENV PATH=$VENV/bin:$PATH
ENV FACEWIRE_HOST=0.0.0.0 FACEWIRE_PORT=8000 FACEWIRE_DATA=/data
# Kernels are compiled for the processor that runs them, so they cannot be built into the image.
ENV NUMBA_CACHE_DIR=/tmp/kernels
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=120s CMD healthy
ENTRYPOINT ["facewire"]
CMD ["serve"]
