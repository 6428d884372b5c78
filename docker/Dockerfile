# One image for the service and for every worker. Build it from the repository's root; compose.yaml does.
FROM python:3.14-bookworm AS build
COPY . /source
RUN /source/docker/install.sh /opt/tulkki

FROM python:3.14-slim-bookworm
RUN useradd --uid 1000 --create-home tulkki
COPY --from=build /opt/tulkki /opt/tulkki
# compose.yaml runs as the workspace's owner, who has no entry in this image's /etc/passwd and so no name or home.
ENV PATH=/opt/tulkki/bin:$PATH HOME=/tmp USER=tulkki
USER 1000
WORKDIR /workspace
EXPOSE 8080
ENTRYPOINT ["tulkki"]
CMD ["up", "--host", "0.0.0.0"]
