/* Sandboxes as containers of podman or docker, on the host's kernel. */
#pragma once

#include "backend/backend.h"

extern const Backend container_backend;

/* As backend_remove_tree(). */
bool container_remove_tree(const char *path, GError **error);
