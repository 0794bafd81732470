//go:build unix

package seatbelt

import "syscall"

// An identity tells a process from a later one with its pid.
type identity struct {
	pid     int
	started int64
}

type process struct {
	identity
	parent, session int
}

// A family is what a session's leader has started, directly or not. macOS has no
// pid namespace, so it is known only from looks at the table of processes.
type family struct {
	leader  int
	members map[identity]bool
}

// update finds the members that remain, their children, and whatever shares a session with one.
// A session is entered only by birth, so it holds no stranger.
func (f *family) update(table []process) (grew bool) {
	members := map[identity]bool{}
	parents, sessions := map[int]bool{f.leader: true}, map[int]bool{f.leader: true}
	for found := true; found; {
		found = false
		for _, p := range table {
			known := f.members[p.identity]
			if p.pid != f.leader && !members[p.identity] && (known || parents[p.parent] || sessions[p.session]) {
				members[p.identity], parents[p.pid], sessions[p.session] = true, true, true
				found, grew = true, grew || !known
			}
		}
	}
	f.members = members
	return grew
}

// kill stops them all first, since a child whose parent dies can no longer be traced to it.
func (f *family) kill() {
	const rounds = 100 // only a race to fork outlasts these
	f.update(processes())
	for range rounds {
		if f.signal(syscall.SIGSTOP); !f.update(processes()) {
			break
		}
	}
	f.signal(syscall.SIGKILL)
}

func (f *family) signal(sig syscall.Signal) {
	for member := range f.members {
		_ = syscall.Kill(member.pid, sig) // it may have ended
	}
}
