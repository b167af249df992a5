/* The files of a stopped sandbox. */
#pragma once

#include "core/sandbox/sandbox.h"

typedef bool ExportSink(const char *bytes, size_t size, void *data, GError **error);

/*
 * Gives @sink the root file system as a tar stream, without mounts, Docker's storage, the guest
 * kernel's modules or the sandbox's own CA. Its disk is the guest's work and is never read on the
 * host: the machine boots, on this thread, with no workspace, network or hooks.
 */
bool export_files(const Sandbox *sandbox, ExportSink *sink, void *data, Job *job, GError **error);
