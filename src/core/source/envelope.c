/* A DSSE envelope's signature is one over a message: the payload with its type and length. */
#include <string.h>

#include "core/source/bundle.h"

static GBytes *message_of(GBytes *payload, const char *type)
{
	size_t size = 0;
	const char *data = g_bytes_get_data(payload, &size);
	GString *message = g_string_new(NULL);
	g_string_printf(message, "DSSEv1 %zu %s %zu ", strlen(type), type, size);
	return g_string_free_to_bytes(g_string_append_len(message, data, (gssize)size));
}

static GBytes *format(const json_t *bundle)
{
	char *text = json_format(bundle, JSON_COMPACT);
	return g_bytes_new_take(text, strlen(text));
}

GBytes *bundle_sign_envelope(GBytes *payload, const char *type, const Signer *signer, Job *job,
			     GError **error)
{
	g_autoptr(GBytes) message = message_of(payload, type);
	g_autoptr(GBytes) made = bundle_sign(message, signer, job, error);
	g_autoptr(json_t) bundle = made ? json_parse(g_bytes_get_data(made, NULL), error) : NULL;
	if (!bundle)
		return NULL;
	g_autofree char *encoded =
		g_base64_encode(g_bytes_get_data(payload, NULL), g_bytes_get_size(payload));
	const char *signature =
		json_get_string(json_object_get(bundle, "messageSignature"), "signature");
	json_object_set_new(bundle, "dsseEnvelope",
			    json_pack("{ss ss s[{ss?}]}", "payload", encoded, "payloadType", type,
				      "signatures", "sig", signature));
	json_object_del(bundle, "messageSignature");
	return format(bundle);
}

GBytes *bundle_open_envelope(const json_t *bundle, const char *type)
{
	const json_t *envelope = json_object_get(bundle, "dsseEnvelope");
	const char *encoded = json_get_string(envelope, "payload");
	if (!encoded || g_strcmp0(json_get_string(envelope, "payloadType"), type) != 0 ||
	    json_array_size(json_object_get(envelope, "signatures")) != 1)
		return NULL;
	size_t size = 0;
	void *data = g_base64_decode(encoded, &size);
	return g_bytes_new_take(data, size);
}

char *bundle_verify_envelope(const json_t *bundle, const char *type, const SignerPolicy *trust,
			     Job *job, GError **error)
{
	g_autoptr(GBytes) payload = bundle_open_envelope(bundle, type);
	g_autoptr(GBytes) message = message_of(payload, type);
	const json_t *signatures =
		json_object_get(json_object_get(bundle, "dsseEnvelope"), "signatures");
	g_autoptr(json_t) plain = json_deep_copy(bundle);
	json_object_del(plain, "dsseEnvelope");
	json_object_set_new(
		plain, "messageSignature",
		bundle_describe_signature(message,
					  json_get_string(json_array_get(signatures, 0), "sig")));
	g_autoptr(GBytes) bytes = format(plain);
	return bundle_verify(message, bytes, trust, job, error);
}
