# From the top of the checkout: docker build --file deploy/Dockerfile --tag isotrope .
FROM condaforge/miniforge3:24.11.3-2 AS build
WORKDIR /source
# The environment has a layer of its own, so that a change of code does not install it again.
COPY environment.yml ./
COPY scripts/install-environment scripts/
RUN scripts/install-environment environment.yml .cache/env
COPY . .
RUN mkdir /opt/isotrope \
    && tar --extract --file "$(./run package)" --directory /opt/isotrope --strip-components 1

FROM ubuntu:24.04
COPY --from=build /opt/isotrope /opt/isotrope
RUN useradd --system --uid 10001 --no-create-home isotrope \
    && install --directory --owner isotrope --mode 700 /data
USER 10001
# On these addresses the server starts only with keys and TLS, or with ISOTROPE_INSECURE=true.
ENV PATH=/opt/isotrope/bin:$PATH \
    ISOTROPE_DATA=/data \
    ISOTROPE_LISTEN=0.0.0.0:50051 \
    ISOTROPE_HTTP=0.0.0.0:8080
VOLUME /data
EXPOSE 50051 8080
ENTRYPOINT ["isotrope-server"]
