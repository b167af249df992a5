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

static json_t *json_time(int64_t time)
{
	g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(time / G_USEC_PER_SEC);
	g_autofree char *text = second ? g_date_time_format(second, "%FT%T") : NULL;
	return text ? json_sprintf("%s.%06dZ", text, (int)(time % G_USEC_PER_SEC)) : json_null();
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

json_t *log_event_to_json(const LogEvent *event)
{
	const LogSubject *subject = &event->subject;
	json_t *json = json_pack(
		"{sI so ss ss si ss ss ss? ss? ss ss ss* ss* ss* ss*}", "id", (json_int_t)event->id,
		"time", json_time(event->time), "sandbox", subject->sandbox, "host", subject->host,
		"port", subject->port, "verdict", verdict_names[subject->verdict], "phase",
		policy_phase_names[subject->phase], "rule", or_null(subject->rule), "origin",
		or_null(subject->origin), "reason", reason_names[subject->reason], "proxy_type",
		subject->proxy, "address", or_null(subject->address), "method",
		or_null(event->method), "path", or_null(event->path), "failure",
		or_null(event->failure));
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
	return json_pack("{ss ss ss ss ss sI so so ss ss}", "sandbox_id", subject->sandbox, "host",
			 host ? host : "", "proxy_type", subject->proxy, "rule", subject->rule,
			 "reason",
			 subject->verdict == VERDICT_BLOCKED ? reason_text(subject->reason) : "",
			 "count", (json_int_t)total->count, "first_seen",
			 json_time(total->first_seen), "last_seen", json_time(total->last_seen),
			 "phase", policy_phase_names[subject->phase], "origin", subject->origin);
}
