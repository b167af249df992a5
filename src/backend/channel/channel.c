#include "backend/channel/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum {
	FRAME_OPEN = 1,
	FRAME_DATA,   /* value: how many bytes follow */
	FRAME_CREDIT, /* value: how many more bytes the peer may send */
	FRAME_END,    /* no more data from the sender */
	FRAME_CLOSE,  /* nothing more at all; an id is free once both sides have said so */
} FrameType;

/* Both ends run on one machine, so this is in its byte order. */
typedef struct {
	uint16_t type;
	uint16_t id; /* the lowest bit is the ChannelSide that opened the stream */
	uint32_t value;
} Frame;

enum {
	ID_COUNT = 2 * CHANNEL_MAX_STREAMS,
	MAX_DATA = 256 * 1024,
	/* A payload above this size goes between the transport and its owner with one copy less. */
	SMALL = 16 * 1024,
	READS_PER_TURN = 64,
	/* What one stream, and what all, may queue until the transport has taken everything. */
	STREAM_QUOTA = 512 * 1024,
	DATA_QUOTA = 4 * 1024 * 1024,
	/* Only a peer that provokes frames and never reads gets this far. */
	MAX_BACKLOG = 2 * DATA_QUOTA,
};

typedef struct Lane {
	Stream base;
	Channel *channel; /* NULL once that has ended */
	uint16_t id;
	Buffer received;
	uint32_t credit;   /* bytes that we may still send */
	uint32_t consumed; /* bytes read that the peer has not been credited with */
	uint64_t batch;	   /* the channel's batch that @queued counts in */
	uint32_t queued;
	bool sent_end;
	bool got_end;
	bool sent_close;
	bool got_close;
	bool waits; /* is in the channel's waiting list */
	TAILQ_ENTRY(Lane) link;
} Lane;

struct Channel {
	Stream *transport; /* NULL once ended */
	ChannelSide side;
	const ChannelOps *ops;
	void *data;
	Buffer in;
	Lane *filling; /* whose payload is arriving */
	uint32_t unfilled;
	Buffer out;
	bool has_pipe;
	int pipe[2];	/* for splicing into the transport; empty between calls */
	uint64_t batch; /* how often @out has been emptied */
	TAILQ_HEAD(, Lane) waiting;
	Lane *lanes[ID_COUNT];
};

static void send_frame(const Lane *lane, FrameType type, uint32_t value)
{
	const Frame frame = { (uint16_t)type, lane->id, value };
	buffer_append(&lane->channel->out, &frame, sizeof frame);
	stream_notify(lane->channel->transport);
}

static uint32_t window_of(ChannelSide receiver)
{
	return receiver == CHANNEL_HOST ? CHANNEL_WINDOW : CHANNEL_GUEST_WINDOW;
}

static uint32_t own_window(const Channel *channel)
{
	return window_of(channel->side);
}

static uint32_t peer_window(const Channel *channel)
{
	return window_of(channel->side == CHANNEL_HOST ? CHANNEL_GUEST : CHANNEL_HOST);
}

/* A failure shows when the transport is next served. */
static bool is_flushed(Channel *channel)
{
	return stream_write_from(channel->transport, &channel->out) &&
	       buffer_size(&channel->out) == 0;
}

static void send_payload(Channel *channel, const char *data, size_t size)
{
	ssize_t sent = 0;
	if (size > SMALL && is_flushed(channel))
		sent = stream_write(channel->transport, data, size);
	sent = sent < 0 ? 0 : sent;
	buffer_append(&channel->out, data + sent, size - (size_t)sent);
}

static ssize_t fail(int cause)
{
	errno = cause;
	return -1;
}

static ssize_t lane_read(Stream *stream, void *data, size_t size)
{
	Lane *lane = (Lane *)stream;
	if (buffer_size(&lane->received) == 0)
		return lane->got_end ? 0 : fail(lane->channel ? EAGAIN : ECONNRESET);

	const size_t count = buffer_take(&lane->received, data, size);
	lane->consumed += (uint32_t)count;
	if (lane->channel && lane->consumed >= own_window(lane->channel) / 4 && !lane->got_end) {
		send_frame(lane, FRAME_CREDIT, lane->consumed);
		lane->consumed = 0;
	}
	return (ssize_t)count;
}

static void stop_waiting(Lane *lane)
{
	if (lane->waits)
		TAILQ_REMOVE(&lane->channel->waiting, lane, link);
	lane->waits = false;
}

/* Whether @lane may add to this batch. If not, it is woken for the next. */
static bool has_quota(Lane *lane)
{
	Channel *channel = lane->channel;
	if (lane->batch != channel->batch) {
		lane->batch = channel->batch;
		lane->queued = 0;
	}
	if (lane->queued < STREAM_QUOTA && buffer_size(&channel->out) < DATA_QUOTA)
		return true;

	stop_waiting(lane);
	lane->waits = true;
	/* Those that got nothing into this batch go first in the next. */
	if (lane->queued == 0)
		TAILQ_INSERT_HEAD(&channel->waiting, lane, link);
	else
		TAILQ_INSERT_TAIL(&channel->waiting, lane, link);
	return false;
}

static uint32_t frame_room(const Lane *lane)
{
	return lane->credit < MAX_DATA ? lane->credit : MAX_DATA;
}

static void begin_data(Lane *lane, uint32_t size)
{
	send_frame(lane, FRAME_DATA, size);
	lane->credit -= size;
	lane->queued += size;
}

static ssize_t lane_write(Stream *stream, const void *data, size_t size)
{
	Lane *lane = (Lane *)stream;
	if (stream->peer_gone || lane->sent_end)
		return fail(EPIPE);

	size_t taken = 0;
	while (taken < size && lane->credit > 0 && has_quota(lane)) {
		uint32_t count = frame_room(lane);
		count = size - taken < count ? (uint32_t)(size - taken) : count;
		begin_data(lane, count);
		send_payload(lane->channel, (const char *)data + taken, count);
		taken += count;
	}
	return taken > 0 || size == 0 ? (ssize_t)taken : fail(EAGAIN);
}

static bool provide_pipe(Channel *channel)
{
	if (!channel->has_pipe && pipe2(channel->pipe, O_CLOEXEC | O_NONBLOCK) == 0) {
		channel->has_pipe = true;
		fcntl(channel->pipe[0], F_SETPIPE_SZ, 2 * MAX_DATA);
	}
	return channel->has_pipe;
}

static ssize_t lane_pull(Stream *stream, Stream *from)
{
	Lane *lane = (Lane *)stream;
	Channel *channel = lane->channel;
	if (stream->peer_gone || lane->sent_end || !stream_is_socket(from) ||
	    !stream_is_socket(channel->transport) || !provide_pipe(channel))
		return fail(ENOTSUP);
	if (lane->credit == 0 || !has_quota(lane))
		return fail(EAGAIN);

	const ssize_t count = stream_splice_to(from, channel->pipe[1], frame_room(lane));
	/* A splice stops at TCP's urgent byte as if nothing were there. A read goes past it. */
	if (count <= 0)
		return count < 0 && errno == EAGAIN ? fail(ENOTSUP) : count;
	begin_data(lane, (uint32_t)count);
	const ssize_t sent =
		is_flushed(channel)
			? stream_splice_from(channel->transport, channel->pipe[0], (size_t)count)
			: 0;
	const size_t rest = (size_t)(sent > 0 ? count - sent : count);
	if (rest > 0 && read(channel->pipe[0], buffer_reserve(&channel->out, rest), rest) > 0)
		buffer_commit(&channel->out, rest);
	return count;
}

static void lane_shutdown(Stream *stream)
{
	Lane *lane = (Lane *)stream;
	if (!lane->sent_end && !stream->peer_gone)
		send_frame(lane, FRAME_END, 0);
	lane->sent_end = true;
}

/* Frees @lane once neither its owner nor the peer can name it. */
static void lane_release(Lane *lane)
{
	if (!lane->sent_close || (lane->channel && !lane->got_close))
		return;
	if (lane->channel)
		lane->channel->lanes[lane->id] = NULL;
	buffer_clear(&lane->received);
	free(lane);
}

static void lane_close(Stream *stream)
{
	Lane *lane = (Lane *)stream;
	if (lane->channel) {
		stop_waiting(lane);
		send_frame(lane, FRAME_CLOSE, 0);
	}
	buffer_clear(&lane->received);
	lane->sent_close = true;
	lane_release(lane);
}

static Lane *lane_new(Channel *channel, uint16_t id)
{
	static const StreamOps ops = { lane_read, lane_write, lane_shutdown, lane_close,
				       lane_pull };
	Lane *lane = allocate(sizeof *lane);
	lane->base = (Stream){ .ops = &ops, .loop = channel->transport->loop };
	lane->channel = channel;
	lane->id = id;
	lane->credit = peer_window(channel);
	channel->lanes[id] = lane;
	return lane;
}

/* Acts on one frame's header. Returns what is wrong with it, or NULL. */
static const char *receive_frame(Channel *channel, const Frame *frame)
{
	if (frame->id >= ID_COUNT)
		return "a stream id is out of range";
	Lane *lane = channel->lanes[frame->id];
	if (frame->type == FRAME_OPEN) {
		if (lane || frame->id % 2 == channel->side)
			return "a stream was opened under an id that is not free";
		channel->ops->accept(&lane_new(channel, frame->id)->base, channel->data);
		return NULL;
	}
	if (!lane || lane->got_close)
		return "a frame names a stream that is not open";

	stream_notify(&lane->base);
	switch (frame->type) {
	case FRAME_DATA:
		if (frame->value > MAX_DATA)
			return "a frame is too large";
		if (lane->got_end || buffer_size(&lane->received) + lane->consumed + frame->value >
					     own_window(channel))
			return "a stream sent more than it was allowed";
		channel->filling = lane;
		channel->unfilled = frame->value;
		return NULL;
	case FRAME_CREDIT:
		if (frame->value > peer_window(channel) - lane->credit)
			return "a stream was credited with more than it sent";
		lane->credit += frame->value;
		return NULL;
	case FRAME_END:
		lane->got_end = true;
		return NULL;
	case FRAME_CLOSE:
		lane->got_end = lane->got_close = lane->base.peer_gone = true;
		lane_release(lane);
		return NULL;
	default:
		return "a frame has an unknown type";
	}
}

static void note_filled(Channel *channel, size_t count)
{
	Lane *lane = channel->filling;
	channel->unfilled -= (uint32_t)count;
	if (lane->sent_close)
		buffer_clear(&lane->received);
	stream_notify(&lane->base);
}

static const char *receive_frames(Channel *channel)
{
	const char *problem = NULL;
	Buffer *in = &channel->in;

	for (Frame frame; !problem && buffer_size(in) >= (channel->unfilled ? 1 : sizeof frame);) {
		if (channel->unfilled == 0) {
			buffer_take(in, &frame, sizeof frame);
			problem = receive_frame(channel, &frame);
			continue;
		}
		const size_t count =
			buffer_size(in) < channel->unfilled ? buffer_size(in) : channel->unfilled;
		buffer_append(&channel->filling->received, buffer_data(in), count);
		buffer_consume(in, count);
		note_filled(channel, count);
	}
	return problem;
}

static const char *receive(Channel *channel)
{
	for (int turn = 0; turn < READS_PER_TURN; turn++) {
		const bool direct = channel->unfilled > SMALL;
		const ssize_t count =
			direct ? stream_read_into(channel->transport, &channel->filling->received,
						  channel->unfilled)
			       : stream_read_into(channel->transport, &channel->in, SMALL);
		if (count <= 0)
			return count < 0 && errno == EAGAIN ? NULL : "the channel was closed";
		if (direct)
			note_filled(channel, (size_t)count);
		const char *problem = receive_frames(channel);
		if (problem)
			return problem;
	}
	stream_notify(channel->transport);
	return NULL;
}

static const char *flush(Channel *channel)
{
	if (!stream_write_from(channel->transport, &channel->out))
		return "the channel was closed";
	if (buffer_size(&channel->out) > 0)
		return buffer_size(&channel->out) > MAX_BACKLOG ? "the peer does not read" : NULL;

	channel->batch++;
	for (Lane *lane; (lane = TAILQ_FIRST(&channel->waiting));) {
		stop_waiting(lane);
		stream_notify(&lane->base);
	}
	return NULL;
}

static void disconnect(Channel *channel)
{
	for (size_t id = 0; id < ID_COUNT; id++) {
		Lane *lane = channel->lanes[id];
		if (!lane)
			continue;
		stop_waiting(lane);
		channel->lanes[id] = NULL;
		lane->channel = NULL;
		lane->base.peer_gone = true;
		stream_notify(&lane->base);
		lane_release(lane);
	}
	stream_close(channel->transport);
	channel->transport = NULL;
}

static void transport_ready(void *data)
{
	Channel *channel = data;
	const char *problem = receive(channel);
	if (!problem)
		problem = flush(channel);
	if (!problem)
		return;
	disconnect(channel);
	channel->ops->ended(problem, channel->data);
}

Channel *channel_new(Stream *transport, ChannelSide side, const ChannelOps *ops, void *data)
{
	Channel *channel = allocate(sizeof *channel);
	channel->transport = transport;
	channel->side = side;
	channel->ops = ops;
	channel->data = data;
	TAILQ_INIT(&channel->waiting);
	stream_set_handler(transport, transport_ready, channel);
	return channel;
}

void channel_free(Channel *channel)
{
	disconnect(channel);
	buffer_clear(&channel->in);
	buffer_clear(&channel->out);
	for (int end = 0; channel->has_pipe && end < 2; end++)
		close(channel->pipe[end]);
	free(channel);
}

Stream *channel_open(Channel *channel)
{
	return channel_open_sparing(channel, 0);
}

Stream *channel_open_sparing(Channel *channel, unsigned spare)
{
	for (size_t id = channel->side; channel->transport && id < ID_COUNT - 2 * spare; id += 2) {
		if (channel->lanes[id])
			continue;
		Lane *lane = lane_new(channel, (uint16_t)id);
		send_frame(lane, FRAME_OPEN, 0);
		return &lane->base;
	}
	return NULL;
}
