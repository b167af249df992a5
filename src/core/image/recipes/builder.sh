# shellcheck shell=bash
# The image of the sandboxes that build kits' recipes.
# buildah looks for netavark even when it makes no network.
debian_root buildah netavark
# As in Docker, a short name always means Docker Hub.
rm -f "${root:?}"/etc/containers/registries.conf.d/*
pack root.sqfs .
