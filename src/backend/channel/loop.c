#include "backend/channel/loop.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "backend/channel/buffer.h"

enum {
	MAX_EVENTS = 256,
	/* A task may queue the next hop of the same bytes. This many hops run before we poll. */
	TASK_ROUNDS = 4,
};

struct Loop {
	int epoll_fd;
	int64_t now_ms;
	struct epoll_event events[MAX_EVENTS];
	int next_event;
	int event_count;
	TAILQ_HEAD(, Task) tasks;
	size_t task_count;
	TAILQ_HEAD(TimerList, Timer) timers; /* soonest first */
};

static void read_clock(Loop *loop)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	loop->now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

Loop *loop_new(void)
{
	const int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_fd < 0)
		return NULL;
	Loop *loop = allocate(sizeof *loop);
	loop->epoll_fd = epoll_fd;
	TAILQ_INIT(&loop->tasks);
	TAILQ_INIT(&loop->timers);
	read_clock(loop);
	return loop;
}

void loop_free(Loop *loop)
{
	close(loop->epoll_fd);
	free(loop);
}

static int wait_ms(const Loop *loop)
{
	const Timer *first = TAILQ_FIRST(&loop->timers);
	if (loop->task_count > 0)
		return 0;
	if (!first)
		return -1;
	const int64_t left = first->due_ms - loop->now_ms;
	return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

static void run_tasks(Loop *loop)
{
	for (size_t left = loop->task_count; left > 0 && loop->task_count > 0; left--) {
		Task *task = TAILQ_FIRST(&loop->tasks);
		task_cancel(task);
		task->run(task->data);
	}
}

void loop_turn(Loop *loop)
{
	loop->event_count = epoll_wait(loop->epoll_fd, loop->events, MAX_EVENTS, wait_ms(loop));
	read_clock(loop);

	for (loop->next_event = 0; loop->next_event < loop->event_count;) {
		const struct epoll_event event = loop->events[loop->next_event++];
		const Watch *watch = event.data.ptr;
		if (watch)
			watch->run(watch->data, event.events);
	}
	for (Timer *timer; (timer = TAILQ_FIRST(&loop->timers)) && timer->due_ms <= loop->now_ms;) {
		timer_stop(timer);
		timer->run(timer->data);
	}
	for (int round = 0; round < TASK_ROUNDS; round++)
		run_tasks(loop);
}

int64_t loop_now(const Loop *loop)
{
	return loop->now_ms;
}

bool watch_start(Watch *watch, Loop *loop, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };
	if (epoll_ctl(loop->epoll_fd, watch->loop ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, &event) < 0)
		return false;
	watch->loop = loop;
	watch->fd = fd;
	return true;
}

void watch_stop(Watch *watch)
{
	Loop *loop = watch->loop;
	if (!loop)
		return;
	epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
	for (int i = loop->next_event; i < loop->event_count; i++)
		if (loop->events[i].data.ptr == watch)
			loop->events[i].data.ptr = NULL;
	watch->loop = NULL;
}

void task_queue(Task *task, Loop *loop)
{
	if (task->loop)
		return;
	task->loop = loop;
	TAILQ_INSERT_TAIL(&loop->tasks, task, link);
	loop->task_count++;
}

void task_cancel(Task *task)
{
	if (!task->loop)
		return;
	TAILQ_REMOVE(&task->loop->tasks, task, link);
	task->loop->task_count--;
	task->loop = NULL;
}

void timer_start(Timer *timer, Loop *loop, int64_t delay_ms)
{
	timer_stop(timer);
	timer->loop = loop;
	read_clock(loop); /* The last turn may be long past, as after a boot. */
	timer->due_ms = loop->now_ms + delay_ms;

	/* Most timers share a few delays, and so belong at one end or the other. */
	Timer *first = TAILQ_FIRST(&loop->timers);
	if (!first || timer->due_ms < first->due_ms) {
		TAILQ_INSERT_HEAD(&loop->timers, timer, link);
		return;
	}
	Timer *before = TAILQ_LAST(&loop->timers, TimerList);
	while (before->due_ms > timer->due_ms)
		before = TAILQ_PREV(before, TimerList, link);
	TAILQ_INSERT_AFTER(&loop->timers, before, timer, link);
}

void timer_stop(Timer *timer)
{
	if (!timer->loop)
		return;
	TAILQ_REMOVE(&timer->loop->timers, timer, link);
	timer->loop = NULL;
}
