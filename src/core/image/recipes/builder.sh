# shellcheck shell=bash
# The image of the sandboxes that build kits' recipes.
debian_root buildah
# As in Docker, a short name always means Docker Hub.
rm -f "${root:?}"/etc/containers/registries.conf.d/*
pack root.sqfs .
