/* What is read from the log, as patterns and as JSON. */
#include "core/match/host.h"
#include "core/policy/log.h"

char *log_subject_pattern(const LogSubject *subject)
{
	char text[HOST_TEXT_SIZE];
	return *subject->host ? g_strdup(host_join(subject->host, subject->port, text)) : NULL;
}

char *log_subject_remedy(const LogSubject *subject)
{
	return reason_remedy(subject->reason, subject->host, subject->port, subject->address);
}

static const char *or_null(const char *text)
{
	return text && *text ? text : NULL;
}

json_t *log_event_to_json(const LogEvent *event)
{
	const LogSubject *subject = &event->subject;
	json_t *json = json_pack("{sI so ss ss si ss ss ss? ss? ss ss ss* ss* ss* ss* ss*}", "id",
				 (json_int_t)event->id, "time", json_timestamp(event->time),
				 "sandbox", subject->sandbox, "host", subject->host, "port",
				 subject->port, "verdict", verdict_names[subject->verdict], "phase",
				 policy_phase_names[subject->phase], "rule", or_null(subject->rule),
				 "origin", or_null(subject->origin), "reason",
				 reason_names[subject->reason], "proxy_type", subject->proxy,
				 "address", or_null(subject->address), "method",
				 or_null(event->method), "path", or_null(event->path), "failure",
				 or_null(event->failure), "program", or_null(event->program));
	if (event->credential != CREDENTIAL_NONE)
		json_object_update_new(json, json_pack("{ss ss}", "credential",
						       credential_outcome_names[event->credential],
						       "service", event->service));
	if (event->status)
		json_object_set_new(json, "status", json_integer(event->status));
	if (event->ended)
		json_object_update_new(json,
				       json_pack("{sI sI sI}", "sent", (json_int_t)event->sent,
						 "received", (json_int_t)event->received,
						 "duration_us", (json_int_t)event->duration));
	return json;
}

json_t *log_total_to_json(const LogTotal *total)
{
	const LogSubject *subject = &total->subject;
	g_autofree char *host = log_subject_pattern(subject);
	return json_pack(
		"{ss ss ss ss ss sI so so ss ss}", "sandbox_id", subject->sandbox, "host",
		host ? host : "", "proxy_type", subject->proxy, "rule", subject->rule, "reason",
		subject->verdict == VERDICT_BLOCKED ? reason_text(subject->reason) : "", "count",
		(json_int_t)total->count, "first_seen", json_timestamp(total->first_seen),
		"last_seen", json_timestamp(total->last_seen), "phase",
		policy_phase_names[subject->phase], "origin", subject->origin);
}
