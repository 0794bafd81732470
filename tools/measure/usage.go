package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime returns the user and system time of processes, all threads included.
func cpuTime(processes []int) (time.Duration, error) {
	var total time.Duration
	for _, pid := range processes {
		clock := ^int32(pid)<<3 | 2 // as clock_getcpuclockid(3) makes it on Linux
		var spent unix.Timespec
		if err := unix.ClockGettime(clock, &spent); err != nil {
			return 0, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
		}
		total += time.Duration(spent.Nano())
	}
	return total, nil
}

// peakMemory adds up the peak resident bytes of processes. It does not use
// getrusage, whose figure for a child starts at its parent's.
func peakMemory(processes []int) (int64, error) {
	var total int64
	for _, pid := range processes {
		data, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if err != nil {
			return 0, fmt.Errorf("read the peak memory: %w", err)
		}
		_, rest, _ := strings.Cut(string(data), "VmHWM:")
		var kibibytes int64
		if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
			return 0, fmt.Errorf("read the peak memory of process %d: %w", pid, err)
		}
		total += kibibytes << 10
	}
	return total, nil
}
