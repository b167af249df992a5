/*
 * The event loop of the supervisor and of kitbox-init: epoll, timers and deferred tasks, on one
 * thread. Callers embed the structs below, zeroed apart from `run` and `data`, and cancel them
 * before freeing them. Any callback may cancel or free anything.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/queue.h>

typedef struct Loop Loop;
typedef void LoopCallback(void *data);

typedef struct {
	void (*run)(void *data, uint32_t events);
	void *data;
	Loop *loop;
	int fd;
} Watch;

typedef struct Task {
	LoopCallback *run;
	void *data;
	Loop *loop; /* set while queued */
	TAILQ_ENTRY(Task) link;
} Task;

typedef struct Timer {
	LoopCallback *run;
	void *data;
	Loop *loop; /* set while running */
	int64_t due_ms;
	TAILQ_ENTRY(Timer) link;
} Timer;

/* NULL, with errno set, if epoll cannot be had. */
Loop *loop_new(void);
void loop_free(Loop *loop);

/* Waits for events, unless tasks are queued, and dispatches them. Call it until you are done. */
void loop_turn(Loop *loop);

/* Monotonic milliseconds, read once a turn. */
int64_t loop_now(const Loop *loop);

/*
 * Watches @fd for epoll @events, or changes the events of a running watch. On failure errno is set.
 * Stop the watch before closing @fd.
 */
bool watch_start(Watch *watch, Loop *loop, int fd, uint32_t events);
void watch_stop(Watch *watch);

/* Runs @task once, soon, and never from inside this call. Queueing it again changes nothing. */
void task_queue(Task *task, Loop *loop);
void task_cancel(Task *task);

/* Runs @timer once, after @delay_ms. Starting a running timer moves it. */
void timer_start(Timer *timer, Loop *loop, int64_t delay_ms);
void timer_stop(Timer *timer);
