// Package notify shows desktop notifications: through the session's D-Bus, or on macOS
// through AppleScript. Their text stays text.
package notify

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"drawbar/internal/plain"
)

const (
	patience = 5 * time.Second
	maxText  = 200
)

// A Desktop is the person's graphical session.
type Desktop struct{ bus string }

// Find reads the session's address from the environment. It connects to nothing.
func Find(getenv func(string) string) Desktop {
	bus := getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := getenv("XDG_RUNTIME_DIR"); bus == "" && dir != "" {
		bus = "unix:path=" + dbus.EscapeBusAddressValue(dir+"/bus")
	}
	return Desktop{bus}
}

// Show shows a notification until ctx is done, and then withdraws it. On macOS, which cannot
// withdraw one, it returns at once.
func (d Desktop) Show(ctx context.Context, title, body string) error {
	if title, body = inert(title), inert(body); runtime.GOOS == "darwin" {
		return appleScript(ctx, title, body).Run()
	}
	if d.bus == "" {
		return errors.New("there is no desktop session: DBUS_SESSION_BUS_ADDRESS is not set")
	}
	return d.showOnBus(ctx, title, body)
}

// Some servers read markup and others do not, so escapes would be wrong for half of them.
// Several also make a link of a bare URL.
var lookalikes = strings.NewReplacer("<", "‹", ">", "›", "&", "＆", "://", "[:]//", "www.", "www[.]")

func inert(text string) string { return lookalikes.Replace(plain.Clip(plain.Line(text), maxText)) }

// appleScript passes the text as arguments, so that none of it is read as script.
func appleScript(ctx context.Context, title, body string) *exec.Cmd {
	return exec.CommandContext(ctx, "/usr/bin/osascript", "-e", "on run argv",
		"-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, body)
}

// The name of the service and of its interface, from the Desktop Notifications Specification.
const service = "org.freedesktop.Notifications"

func (d Desktop) showOnBus(ctx context.Context, title, body string) error {
	// The connection outlives ctx, for the call that withdraws. It is dropped if the bus stalls.
	connected, drop := context.WithCancel(context.Background())
	defer drop()
	stalled := time.AfterFunc(patience, drop)
	defer stalled.Stop()
	conn, err := dbus.Connect(d.bus, dbus.WithContext(connected))
	if err != nil {
		return fmt.Errorf("connect to the desktop session: %w", err)
	}
	defer conn.Close()

	const replacesNone, noIcon, neverExpires = uint32(0), "", int32(0)
	server := conn.Object(service, "/org/freedesktop/Notifications")
	var id uint32
	call := server.Call(service+".Notify", 0, "Drawbar", replacesNone, noIcon, title, body, []string{}, map[string]dbus.Variant{}, neverExpires)
	if err := call.Store(&id); err != nil {
		return fmt.Errorf("show a notification: %w", err)
	}
	stalled.Stop()
	<-ctx.Done()
	stalled.Reset(time.Second)
	server.Call(service+".CloseNotification", 0, id) // fails if the person has dismissed it
	return nil
}
