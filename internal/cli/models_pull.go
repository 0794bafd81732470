package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"drawbar/internal/config"
	"drawbar/internal/flow"
	"drawbar/internal/models"
	"drawbar/internal/plain"
)

func (a *app) pullModels(ctx context.Context, args []string, yes bool) error {
	store, in, err := a.openModels()
	if err != nil {
		return err
	}
	settings := in.settings.Detect
	names := models.Needs(settings)
	if len(args) > 0 {
		names = []models.Name{models.Name(args[0])}
		if _, err := models.ParseName(args[0]); err != nil {
			return err
		}
	}
	job, err := store.Prepare(ctx, models.Options{Client: in.ownClient()}, names)
	if err != nil {
		return err
	}
	if a.printParts(job.Parts()) {
		if err := a.confirmPull(yes); err != nil {
			return err
		}
		if err := a.runPull(ctx, job); err != nil {
			return err
		}
	}
	for _, name := range names {
		chosen := func(surface flow.Surface) bool { return settings.ModelFor(surface) == config.Model(name) }
		if _, _, onHub := config.Model(name).Hub(); onHub && !slices.ContainsFunc(config.ModelSurfaces(), chosen) {
			a.say("hint: ", fmt.Sprintf("to use it, set model = %q under [detect]", name))
		}
	}
	a.tellTier(store, settings)
	return nil
}

// printParts states the sizes, and reports whether there is anything to do.
func (a *app) printParts(parts []models.Part) (work bool) {
	for _, part := range parts {
		what := "already installed, and verified"
		if !part.Installed {
			work, what = true, "nothing to download"
			if part.Download > 0 {
				what = byteSize(part.Download) + " to download from " + part.From
			}
			what += ", " + byteSize(part.Disk) + " on disk"
		}
		fmt.Fprintln(a.stdout, plain.Line(fmt.Sprintf("%s (%s): %s", part.Name, part.Version, what)))
	}
	if len(parts) == 0 {
		fmt.Fprintln(a.stdout, "The settings need nothing pulled.")
	}
	return work
}

func (a *app) confirmPull(yes bool) error {
	if yes {
		return nil
	}
	if !term.IsTerminal(int(a.stdin.Fd())) {
		return errors.New("nothing was pulled: there is no terminal to ask on\nhint: add --yes to agree")
	}
	fmt.Fprint(a.stderr, "Go on? [y/N] ")
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		a.say("", "Nothing was pulled.")
		return &exit{status: 1}
	}
	return nil
}

// runPull shows the job's progress on stderr, and undoes it on Ctrl-C.
func (a *app) runPull(ctx context.Context, job *models.Job) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	live, last := term.IsTerminal(int(a.stderr.Fd())), ""
	err := job.Run(ctx, func(p models.Progress) {
		step := fmt.Sprintf("%s: %s", p.Name, p.Stage)
		line := step
		if p.Total > 0 && p.Stage != models.Unpacking {
			line += fmt.Sprintf(", %s of %s (%d%%)", byteSize(p.Done), byteSize(p.Total), 100*p.Done/p.Total)
			step += fmt.Sprint(10 * p.Done / p.Total) // a log gets a line for each tenth
		}
		if live {
			// Cut to the width, since a line that wraps cannot be drawn over.
			width, _, _ := term.GetSize(int(a.stderr.Fd()))
			fmt.Fprint(a.stderr, "\r\x1b[K"+plain.Clip(line, max(cmp.Or(width, 80)-1, 1)))
		} else if step != last {
			fmt.Fprintln(a.stderr, line)
		}
		last = step
	})
	if live {
		fmt.Fprint(a.stderr, "\r\x1b[K")
	}
	if err != nil && ctx.Err() != nil {
		return &exit{status: 128 + int(syscall.SIGINT), err: err}
	}
	return err
}
