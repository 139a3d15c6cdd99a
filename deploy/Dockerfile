# From the repository's root:
#   docker build -f deploy/Dockerfile -t handrail .
#   docker run --rm -v handrail:/data handrail setup
#   docker run --rm -v handrail:/data handrail keys add page --role client
#   docker run -v handrail:/data -p 127.0.0.1:8470:8470 handrail
FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
RUN pip install --no-cache-dir uv && uv venv /opt/handrail
ENV VIRTUAL_ENV=/opt/handrail
RUN uv pip install --torch-backend cpu torch==2.13.0
# llama.cpp is compiled for the processor that builds the image. For others, pass
# --build-arg CMAKE_ARGS="-DGGML_NATIVE=OFF -DGGML_AVX2=ON".
ARG CMAKE_ARGS=""
COPY pyproject.toml README.md LICENSE /source/
COPY handrail /source/handrail
RUN uv pip install --compile-bytecode "/source[service,postgres]"

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 8470 handrail \
    && install -d -o handrail -m 700 /data
COPY --from=build /opt/handrail /opt/handrail
ENV PATH=/opt/handrail/bin:$PATH HANDRAIL_HOME=/data/home XDG_CACHE_HOME=/data/cache \
    HANDRAIL_HOST=0.0.0.0
USER handrail
VOLUME /data
EXPOSE 8470
HEALTHCHECK --start-period=2m CMD ["python", "-c", \
    "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/readyz')"]
ENTRYPOINT ["handrail"]
CMD ["serve"]
