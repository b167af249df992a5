/* The flags that describe a new sandbox, for every command that makes one. */
#pragma once

#include "cli/command.h"
#include "core/sandbox/create.h"

/* Use them with kit_args_options and session_env_options. */
extern const Option request_options[];

/* More of sbx's, for create and run alone. */
extern const Option order_options[];

/* A request, and the parts of it that argv does not hold. */
typedef struct {
	SandboxRequest request;
	KitValues *values;
	char **env;
	char **denied; /* host patterns */
} Order;

void order_clear(Order *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* The operands are the workload and the workspaces. */
bool order_read(Order *order, const Call *call, GError **error);

/* Asks for what the kits require and lack, and drafts. */
SandboxDraft *order_draft(Order *order, const Call *call, GError **error);

/* Checks that the existing @sandbox is what was ordered, and gives it the deny rules. */
bool order_reuse(const Order *order, const Call *call, const Sandbox *sandbox, GError **error);
