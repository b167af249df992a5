/* Finds which of many host patterns match a destination. */
#pragma once

#include "core/match/host.h"

/* The cost of a look-up follows the host's labels and the patterns that end like it. */
typedef struct HostIndex HostIndex;

HostIndex *host_index_new(void);
void host_index_free(HostIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostIndex, host_index_free)

void host_index_add(HostIndex *index, const HostPattern *pattern, const void *value);

typedef void HostVisitor(HostPatternKind kind, const void *value, void *data);

/* Visits each pattern that matches @host: "**", and ranges for an address or else names. */
void host_index_match(const HostIndex *index, const Host *host, HostVisitor *visit, void *data);

/* Visits each range that holds @endpoint. */
void host_index_match_endpoint(const HostIndex *index, const Endpoint *endpoint, HostVisitor *visit,
			       void *data);
