/* The capabilities for storage, ports and the machine, and those that kitbox does not know. */
#include "core/kit/v3.h"

typedef struct {
	PlanMount mount;
	const char *size;
} Mount;

typedef struct {
	PlanPort port;
	const char *transport;
} Port;

typedef struct {
	PlanResources resources;
	const char *memory;
} Resources;

static const char *check_family(const char *text)
{
	return g_strv_contains((const char *const[]){ "ipv4", "ipv6", "dual", NULL }, text)
		       ? NULL
		       : N_("a family is ipv4, ipv6 or dual");
}

static const Field volume_fields[] = {
	{ "path", FIELD_STRING, offsetof(Mount, mount.path), .required = true,
	  .check = check_absolute_path },
	{ "size", FIELD_STRING, offsetof(Mount, size), .check = check_size },
	{ "tmpfs", FIELD_BOOL, offsetof(Mount, mount.tmpfs) },
	{ "mode", FIELD_STRING, offsetof(Mount, mount.mode), .check = check_mode },
	{ 0 },
};

static const Field host_mount_fields[] = {
	{ "path", FIELD_STRING, offsetof(PlanMount, path), .required = true,
	  .check = check_canonical_path },
	{ "mode", FIELD_STRING, offsetof(PlanMount, mode), .check = check_mode },
	{ 0 },
};

static const Field port_fields[] = {
	{ "container", FIELD_UNSIGNED, offsetof(Port, port.container), .required = true, .min = 1,
	  .max = UINT16_MAX },
	{ "transport", FIELD_STRING, offsetof(Port, transport), .check = check_transport },
	{ "name", FIELD_STRING, offsetof(Port, port.name) },
	{ "family", FIELD_STRING, offsetof(Port, port.family), .check = check_family },
	{ 0 },
};

static const Field host_port_fields[] = {
	{ "host", FIELD_UNSIGNED, offsetof(Port, port.host), .required = true, .min = 1,
	  .max = UINT16_MAX },
	{ "container", FIELD_UNSIGNED, offsetof(Port, port.container), .max = UINT16_MAX },
	{ "transport", FIELD_STRING, offsetof(Port, transport), .check = check_transport },
	{ "family", FIELD_STRING, offsetof(Port, port.family), .check = check_family },
	{ 0 },
};

static const Field resource_fields[] = {
	{ "cpu", FIELD_NUMBER, offsetof(Resources, resources.cpu) },
	{ "memory", FIELD_STRING, offsetof(Resources, memory), .check = check_size },
	{ "gpu", FIELD_STRING, offsetof(Resources, resources.gpu) },
	{ 0 },
};

static const Field dockerd_fields[] = {
	{ "autoStart", FIELD_BOOL, 0 },
	{ 0 },
};

static const Field usb_fields[] = {
	{ "vendorId", FIELD_STRING, FIELD_UNUSED },
	{ "productId", FIELD_STRING, FIELD_UNUSED },
	{ "class", FIELD_STRING, FIELD_UNUSED },
	{ 0 },
};

/* A volume's size and mode stay strings, whatever an argument's value looks like. */
static Place with_text_values(const Decoder *decoder, const Place *config)
{
	Place copy = *config;

	if (!config->node)
		return copy;

	YamlNode *map = yaml_new(decoder->arena, YAML_MAP, NULL, NULL);
	map->start = config->node->start;
	PLACE_EACH(pair, config) {
		YamlNode *value = arena_make(decoder->arena, YamlNode);
		*value = *pair.node;
		if (value->tag && (g_str_equal(pair.key, "size") || g_str_equal(pair.key, "mode")))
			value->kind = YAML_STRING;
		*arena_append(decoder->arena, &map->children) = place_key(&pair).node;
		yaml_add(decoder->arena, map, value);
	}
	copy.node = map;
	return copy;
}

void v3_declare_volume(Builder *builder, const Place *config)
{
	const Place place = with_text_values(builder->decoder, config);
	Mount volume = { 0 };

	if (!decode_fields(builder->decoder, &place, volume_fields, &volume) || !volume.mount.path)
		return;
	volume.mount.size = size_value(volume.size);
	builder_add_mount(builder, config, CLAIM_VOLUME, volume.mount);
}

void v3_declare_host_mount(Builder *builder, const Place *config)
{
	PlanMount mount = { 0 };

	if (decode_fields(builder->decoder, config, host_mount_fields, &mount))
		builder_add_mount(builder, config, CLAIM_HOST_MOUNT, mount);
}

static void declare_port(Builder *builder, const Place *config, const Field *fields)
{
	Plan *plan = builder->plan;
	Port decoded = { 0 };
	PlanPort *port = &decoded.port;

	if (!decode_fields(builder->decoder, config, fields, &decoded))
		return;
	port->udp = g_strcmp0(decoded.transport, "udp") == 0;
	port->container = port->container ? port->container : port->host;
	port->origin = builder_origin(builder, config);
	if (fields == host_port_fields && port->host == 0)
		*arena_append(plan->arena, &plan->host_ports) = *port;
	else
		builder_add_port(builder, config, *port);
}

void v3_declare_port(Builder *builder, const Place *config)
{
	declare_port(builder, config, port_fields);
}

void v3_declare_host_port(Builder *builder, const Place *config)
{
	declare_port(builder, config, host_port_fields);
}

void v3_declare_resources(Builder *builder, const Place *config)
{
	const Place gpu = place_get(config, "gpu");
	Resources decoded = { 0 };

	if (!decode_fields(builder->decoder, config, resource_fields, &decoded))
		return;
	if (place_is_filled(&gpu) &&
	    !builder_select(builder, &gpu, FEATURE_GPU, !builder->optional))
		decoded.resources.gpu = NULL;
	decoded.resources.memory = size_value(decoded.memory);
	builder_add_resources(builder, config, &decoded.resources);
}

void v3_declare_dockerd(Builder *builder, const Place *config)
{
	bool starts = true;

	decode_fields(builder->decoder, config, dockerd_fields, &starts);
	builder_grant(builder, config, &builder->plan->dockerd);
	builder->plan->dockerd_starts |= starts;
}

void v3_declare_usb_device(Builder *builder, const Place *config)
{
	const bool vendor = yaml_get(config->node, "vendorId"),
		   product = yaml_get(config->node, "productId");

	if (!decode_fields(builder->decoder, config, usb_fields, NULL))
		return;
	if (yaml_get(config->node, "class") ? vendor || product : !vendor || !product)
		decoder_error(builder->decoder, config,
			      _("a device has \"vendorId\" and \"productId\", or else \"class\""));
	v3_declare_service(builder, config, feature_type(FEATURE_USB_DEVICE));
}

void v3_declare_service(Builder *builder, const Place *config, const char *type)
{
	Plan *plan = builder->plan;
	g_autoptr(json_t) json = config->node ? yaml_to_json(config->node) : NULL;
	g_autofree char *text = json ? json_format(json, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
	const PlanService service = { type, arena_strdup(plan->arena, text),
				      builder_origin(builder, config) };
	const char *key = arena_printf(plan->arena, "%s %s", type, text ? text : "");
	const Claim *earlier = builder_claim(builder, CLAIM_SERVICE, key, 0, &service.origin);

	if (!builder_repeats(builder, config, type, earlier) && !earlier)
		*arena_append(plan->arena, &plan->services) = service;
}
