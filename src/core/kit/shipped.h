/* The files that a kit ships beside its descriptor. Only loading reads them from the disk. */
#pragma once

#include "core/kit/decoder.h"

/* Reads files/home and files/workspace into @kit's source, if the decoder may. */
void shipped_read_tree(const Decoder *decoder, Kit *kit);

/* Reads the file at the relative @path likewise, if it exists. Problems are reported at @place. */
void shipped_read_file(const Decoder *decoder, const Place *place, Kit *kit, const char *path);

/* The file that was read for @path, or NULL. */
const KitFile *shipped_find(const Kit *kit, const char *path);
