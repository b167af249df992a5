/* kit pack, push, pull, sign, verify and provenance. */
#include <unistd.h>

#include "cli/build_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/source/fetched.h"
#include "core/source/provenance.h"
#include "core/source/publish.h"
#include "core/source/source.h"

static const Option file_options[] = {
	{ "output", 'o', "FILE", N_("Where to write it") },
	{ 0 },
};

static const Option push_options[] = {
	{ "sign", 0, NULL, N_("Sign it too") },
	{ 0 },
};

static const Option signer_options[] = {
	{ "key", 0, "FILE", N_("Sign with this private key, rather than keylessly") },
	{ "identity-token", 0, "TOKEN", N_("The OIDC token for a keyless signature") },
	{ "identity-token-file", 0, "FILE", N_("A file with that token") },
	{ "tlog-upload", 0, "BOOL", N_("With false, keep it out of the transparency log") },
	{ 0 },
};

static const Option sign_options[] = {
	{ "listing", 0, NULL, N_("Only print the listing that is signed for a directory") },
	{ 0 },
};

static const Option verify_options[] = {
	{ "key", 0, "FILE", N_("The signer's public key") },
	{ "certificate-identity", 0, "NAME", N_("The keyless signer") },
	{ "certificate-identity-regexp", 0, "PATTERN", N_("A pattern for that signer") },
	{ "certificate-oidc-issuer", 0, "URL", N_("Who vouches for that signer") },
	{ "certificate-oidc-issuer-regexp", 0, "PATTERN", N_("A pattern for that issuer") },
	{ "insecure-ignore-tlog", 0, NULL, N_("Accept a keyless signature with no log entry") },
	{ 0 },
};

static bool blame(const char *reference, GError **error)
{
	g_autofree char *shown = reference_redact(reference);
	g_prefix_error(error, _("kit \"%s\": "), shown);
	return false;
}

/* Prints @line, or @data, which it takes. */
static bool report(const Call *call, json_t *data, char *line)
{
	g_autoptr(json_t) own_data = data;
	g_autofree char *own_line = line;

	if (output_format(call) == OUTPUT_DATA)
		output_data(call, own_data);
	else
		output_line("✓ %s", own_line);
	return true;
}

static bool report_file(const Call *call, const char *path, GError **error)
{
	return path ? report(call, json_pack("{so}", "file", json_text(path)),
			     g_strdup_printf(_("Wrote %s"), path))
		    : blame(call->args[0], error);
}

static bool run_pack(Call *call, GError **error)
{
	g_autoptr(Kit) kit = source_load_own(call->args[0], NULL, PULL_NEVER, NULL, error);
	g_autofree char *path = kit ? publish_pack(kit, call_value(call, "output"), error) : NULL;
	return kit && report_file(call, path, error);
}

static bool run_pull(Call *call, GError **error)
{
	g_autofree char *path =
		publish_pull(call->args[0], call_value(call, "output"), progress_job(call), error);
	return report_file(call, path, error);
}

static bool read_signer(const Call *call, bool signs, Signer *signer, GError **error)
{
	const char *upload = call_value(call, "tlog-upload");

	*signer = (Signer){ call_value(call, "key"), call_value(call, "identity-token"),
			    call_value(call, "identity-token-file"), !g_strcmp0(upload, "false"),
			    progress_can_ask(call) ? STDERR_FILENO : 0 };
	const int ways = !!signer->key + !!signer->token + !!signer->token_file;
	if (upload && !signer->skip_log && !g_str_equal(upload, "true"))
		return error_set(error, ERROR_INVALID, _("--tlog-upload is true or false"));
	if (!signs && (ways || upload))
		return error_set(error, ERROR_INVALID, _("the options for signing need --sign"));
	return ways <= 1 ||
	       error_set(error, ERROR_INVALID,
			 _("give only one of --key, --identity-token and --identity-token-file"));
}

static bool run_push(Call *call, GError **error)
{
	const BuildOptions options = build_options_read(call);
	const bool signs = call_has(call, "sign");
	Job *job = progress_job(call);
	Signer signer;

	g_autoptr(OciName) name = read_signer(call, signs, &signer, error)
					  ? oci_name_parse(call->args[1], error)
					  : NULL;
	g_autoptr(Kit) kit =
		name ? source_load_own(call->args[0], options.arguments, PULL_DEFAULT, job, error)
		     : NULL;
	if (!kit)
		return false;
	g_autofree char *digest =
		publish_push(kit, name, &options, signs ? &signer : NULL, job, error);
	if (!digest)
		return blame(call->args[0], error);

	g_autofree char *full = oci_name_format(name);
	return report(call,
		      json_pack("{ss ss sb}", "reference", full, "digest", digest, "signed", signs),
		      g_strdup_printf(signs ? _("Pushed and signed %s@%s") : _("Pushed %s@%s"),
				      full, digest));
}

static bool sign_directory(const Call *call, const Signer *signer, GError **error)
{
	const char *directory = call->args[0];
	Job *job = progress_job(call);
	g_autoptr(Kit) kit = source_load_own(directory, NULL, PULL_NEVER, job, error);
	if (!kit)
		return false;

	g_autofree char *root = g_path_get_dirname(kit->source.file);
	if (call_has(call, "listing")) {
		g_autoptr(Fileset) files = fileset_read_directory(root, NULL, NULL, error);
		g_autoptr(GBytes) listing = files ? signature_listing(files) : NULL;
		if (listing)
			output_line("%.*s", (int)g_bytes_get_size(listing) - 1,
				    (const char *)g_bytes_get_data(listing, NULL));
		return listing || blame(directory, error);
	}
	g_autofree char *path = g_build_filename(root, SIGNATURE_FILE, NULL);
	return report_file(call, signature_sign_directory(root, signer, job, error) ? path : NULL,
			   error);
}

static bool run_sign(Call *call, GError **error)
{
	const char *text = call->args[0];
	Job *job = progress_job(call);
	Signer signer;

	if (!read_signer(call, true, &signer, error))
		return false;
	g_autoptr(Reference) reference = reference_parse(text, REFERENCE_AS_KIT, NULL, error);
	if (!reference)
		return blame(text, error);
	if (reference->kind == REFERENCE_DIRECTORY)
		return sign_directory(call, &signer, error);
	if (reference->kind != REFERENCE_OCI || call_has(call, "listing"))
		return error_set(
			error, ERROR_INVALID,
			_("give a directory or, without --listing, a kit in a registry; for "
			  "git, sign the directory and commit %s"),
			SIGNATURE_FILE);

	g_autofree char *name = oci_name_format(reference->name);
	g_autoptr(OciImage) image = oci_image_resolve(name, PULL_ALWAYS, job, error);
	if (!image || artifact_kind(image, error) == ARTIFACT_NONE ||
	    !signature_sign_image(image->name, image->digest, &signer, job, error))
		return blame(text, error);
	return report(call, json_pack("{ss ss}", "reference", name, "digest", image->digest),
		      g_strdup_printf(_("Signed %s (%s)"), name, image->digest));
}

/* The signer that the options name, in an array; or an empty one. */
static json_t *read_trusted(const Call *call, GError **error)
{
	static const char *const fields[][2] = {
		{ "certificate-identity", "identity" },
		{ "certificate-identity-regexp", "identityRegexp" },
		{ "certificate-oidc-issuer", "issuer" },
		{ "certificate-oidc-issuer-regexp", "issuerRegexp" }
	};
	const char *key = call_value(call, "key");
	g_autofree char *path = key ? g_canonicalize_filename(key, NULL) : NULL;
	g_autoptr(json_t) signer = json_pack("{so*}", "key", path ? json_text(path) : NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		if (call_has(call, fields[i][0]))
			json_object_set_new(signer, fields[i][1],
					    json_text(call_value(call, fields[i][0])));
	}
	g_autoptr(json_t) signers = json_pack("[O*]", json_object_size(signer) ? signer : NULL);
	if (bundle_check_signers(signers, NULL))
		return g_steal_pointer(&signers);
	error_set(error, ERROR_INVALID,
		  _("give either --key, or one --certificate-identity option and one "
		    "--certificate-oidc-issuer option"));
	return NULL;
}

static SignerPolicy policy_of(const Call *call, const json_t *signers)
{
	return (SignerPolicy){ json_array_size(signers) ? signers : NULL,
			       call_has(call, "insecure-ignore-tlog") };
}

static bool run_verify(Call *call, GError **error)
{
	const char *text = call->args[0];
	Job *job = progress_job(call);
	g_autoptr(json_t) signers = read_trusted(call, error);
	if (!signers)
		return false;

	const SignerPolicy policy = policy_of(call, signers);
	g_autoptr(Reference) reference = reference_parse(text, REFERENCE_AS_KIT, NULL, error);
	if (reference && reference->kind == REFERENCE_BUILTIN)
		return error_set(error, ERROR_INVALID, _("a built-in kit has no signature"));
	g_autoptr(Fetched) fetched =
		reference ? fetched_new(reference, PULL_DEFAULT, job, error) : NULL;
	g_autofree char *signer = fetched ? fetched_verify(fetched, &policy, job, error) : NULL;
	if (!signer)
		return blame(text, error);
	return report(call,
		      json_pack("{sb so so ss*}", "verified", true, "reference", json_text(text),
				"signer", json_text(signer), "pin", fetched->pin),
		      g_strdup_printf(_("%s is signed by %s"), text, signer));
}

static void print_provenance(const json_t *entry)
{
	const char *signer = json_get_string(entry, "signer");
	const char *problem = json_get_string(entry, "problem");
	if (signer)
		output_line(_("VERIFIED: signed by %s"), signer);
	else if (problem)
		output_line(_("UNVERIFIED: %s"), problem);
	else
		output_line("%s", _("UNSIGNED: anyone who can push there could have written it"));
	g_autofree char *text = json_format(json_object_get(entry, "statement"), JSON_INDENT(2));
	output_line("%s", text);
}

static bool run_provenance(Call *call, GError **error)
{
	const char *text = call->args[0];
	Job *job = progress_job(call);
	g_autoptr(json_t) signers = read_trusted(call, error);
	if (!signers)
		return false;
	const SignerPolicy policy = policy_of(call, signers);
	g_autoptr(Reference) reference = reference_parse(text, REFERENCE_AS_KIT, NULL, error);
	if (reference && reference->kind != REFERENCE_OCI)
		return error_set(error, ERROR_INVALID,
				 _("only a kit in a registry has provenance"));
	g_autofree char *name = reference ? oci_name_format(reference->name) : NULL;
	g_autoptr(OciImage) image = name ? oci_image_resolve(name, PULL_ALWAYS, job, error) : NULL;
	g_autoptr(json_t) entries = image ? provenance_list(image, &policy, job, error) : NULL;
	if (!entries)
		return blame(text, error);

	bool verified = false;
	for (size_t i = 0; i < json_array_size(entries); i++) {
		verified |= json_get_string(json_array_get(entries, i), "signer") != NULL;
		if (output_format(call) == OUTPUT_TEXT)
			print_provenance(json_array_get(entries, i));
	}
	if (output_format(call) == OUTPUT_DATA)
		output_data(call, entries);
	return verified || !policy.signers ||
	       error_set(error, ERROR_INVALID, _("none of its provenance is from that signer"));
}

const Command kit_publish_commands[] = {
	{
		.name = "pack",
		.operands = "DIRECTORY",
		.summary = N_("Check a kit, and write it as a zip file"),
		.min_args = 1,
		.max_args = 1,
		.options = { file_options, output_options },
		.run = run_pack,
	},
	{
		.name = "push",
		.operands = "DIRECTORY REFERENCE",
		.summary = N_("Publish a kit or a set in a registry"),
		.min_args = 2,
		.max_args = 2,
		.options = { push_options, signer_options, build_options, output_options,
			     progress_options },
		.run = run_push,
	},
	{
		.name = "pull",
		.operands = "REFERENCE",
		.summary = N_("Save a published kit as a file"),
		.details = N_("A v1 kit is saved as a zip, and a v3 kit as an OCI archive. Of a v2 "
			      "kit you get its layer of files, or with -o NAME.zip the whole kit."),
		.min_args = 1,
		.max_args = 1,
		.options = { file_options, output_options, progress_options },
		.run = run_pull,
	},
	{
		.name = "sign",
		.operands = "KIT",
		.summary = N_("Sign a directory or a published kit"),
		.details = N_("Without --key the signature is keyless, which needs cosign and puts "
			      "your identity in Sigstore's public log."),
		.min_args = 1,
		.max_args = 1,
		.options = { signer_options, sign_options, output_options, progress_options },
		.run = run_sign,
	},
	{
		.name = "verify",
		.operands = "KIT",
		.summary = N_("Check the signature of a kit"),
		.details = N_("Without options, the signers in kit.trustedSigners are accepted."),
		.min_args = 1,
		.max_args = 1,
		.options = { verify_options, output_options, progress_options },
		.run = run_verify,
	},
	{
		.name = "provenance",
		.operands = "REFERENCE",
		.summary = N_("Show what a published kit was made from"),
		.details =
			N_("If a signer is named, it fails unless that signer signed a statement."),
		.min_args = 1,
		.max_args = 1,
		.options = { verify_options, output_options, progress_options },
		.run = run_provenance,
	},
	{ 0 },
};
