package proxmox

import (
	"fmt"
	"time"
)

// task is a piece of work that goes on after the call which began it, even if its caller is killed.
type task struct {
	running bool
	exit    string
}

// begin starts a task whose effect comes at its end, and returns its UPID. Its failure is not the call's.
func (s *Server) begin(r *request, kind string, subject any, effect func() error) string {
	upid := fmt.Sprintf("UPID:%s:%08X:%08[2]X:%08X:%s:%v:%s:", r.host.name, len(s.tasks)+1, time.Now().Unix(), kind, subject, s.caller.user)
	t := &task{running: true}
	s.tasks[upid] = t
	finish := func() {
		if t.running, t.exit = false, "OK"; effect != nil {
			if err := effect(); err != nil {
				t.exit = err.Error()
			}
		}
	}
	if s.opts.TaskTime == 0 {
		finish()
		return upid
	}
	s.after(s.opts.TaskTime, finish)
	return upid
}

// after does something later with the server locked, unless it is closed by then.
func (s *Server) after(delay time.Duration, do func()) {
	time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.closed {
			do()
		}
	})
}

// Close ends whatever goes on by itself.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

// task is begin for work whose outcome is known at its start.
func (s *Server) task(r *request, kind string, subject any, outcome error) string {
	return s.begin(r, kind, subject, func() error { return outcome })
}

// locking is begin for a task that holds a guest's lock.
func (s *Server) locking(r *request, kind string, g *guest, lock string, effect func() error) string {
	g.config["lock"] = lock
	return s.begin(r, kind, g.id, func() error {
		delete(g.config, "lock")
		return effect()
	})
}

// SetTaskTime says how long each new task takes.
func (s *Server) SetTaskTime(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.TaskTime = d
}

// Busy reports whether a task is running.
func (s *Server) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if t.running {
			return true
		}
	}
	return false
}

func (s *Server) onTask(h func(*request, *task) any) handler {
	return func(r *request) (any, error) {
		t := s.tasks[r.PathValue("upid")]
		if t == nil {
			return nil, badParameter("upid", "no such task")
		}
		return h(r, t), nil
	}
}

func taskStatus(r *request, t *task) any {
	if t.running {
		return object{"upid": r.PathValue("upid"), "status": "running"}
	}
	return object{"upid": r.PathValue("upid"), "status": "stopped", "exitstatus": t.exit}
}

func taskLog(_ *request, t *task) any {
	switch {
	case t.running:
		return []object{{"n": 1, "t": "no content"}}
	case t.exit != "OK":
		return []object{{"n": 1, "t": "TASK ERROR: " + t.exit}}
	}
	return []object{{"n": 1, "t": "TASK OK"}}
}
