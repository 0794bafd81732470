// Package consent puts prompts to a person, on the run's own terminal and through
// a socket in the state folder, and takes the first answer. No answer is a refusal.
package consent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"

	"drawbar/internal/flow"
)

// A Screen shows a prompt until ctx is done or the person answers.
// One that cannot take answers returns [flow.NoAnswer] at once.
type Screen func(ctx context.Context, prompt flow.Prompt) flow.Answer

// The channels through which a person answers.
const (
	ViaTerminal  = "terminal"
	ViaApprovals = "approvals"
	ViaConsole   = "console"
)

// owner is the only user who can reach any of the channels.
var owner = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil && u.Username != "" {
		return u.Username
	}
	return "uid " + strconv.Itoa(os.Getuid())
})

// A Broker holds one run's open prompts. It is safe for concurrent use.
type Broker struct {
	runID  string
	screen Screen

	mu   sync.Mutex
	open []*openPrompt
}

type openPrompt struct {
	flow.Prompt
	answer chan flow.Answer
	by     flow.Person // set before the answer is sent
}

// NewBroker returns a broker that shows its prompts on screen.
func NewBroker(runID string, screen Screen) *Broker { return &Broker{runID: runID, screen: screen} }

// Ask waits for an answer until ctx is done, whose deadline is the prompt's.
func (b *Broker) Ask(ctx context.Context, questions []flow.Question, choices []flow.Choice) (id string, answer flow.Answer, by flow.Person) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Ids are never used twice, so a late answer cannot land on a later prompt.
	p := &openPrompt{
		Prompt: flow.Prompt{ID: strings.ToLower(rand.Text()[:6]), RunID: b.runID, Questions: questions, Choices: choices},
		answer: make(chan flow.Answer, 1),
	}
	p.Deadline, _ = ctx.Deadline()
	b.mu.Lock()
	b.open = append(b.open, p)
	b.mu.Unlock()

	go func() {
		if answer := b.screen(ctx, p.Prompt); answer != flow.NoAnswer {
			_ = b.Answer(p.ID, answer, ViaTerminal) // it may just have been answered elsewhere
		}
	}()
	select {
	case answer := <-p.answer:
		return p.ID, answer, p.by
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.open, p); i >= 0 {
		b.open = slices.Delete(b.open, i, i+1)
		return p.ID, flow.NoAnswer, flow.Person{}
	}
	return p.ID, <-p.answer, p.by // the person was told that it counted
}

// Pending lists the open prompts, oldest first.
func (b *Broker) Pending() []flow.Prompt {
	b.mu.Lock()
	defer b.mu.Unlock()
	prompts := make([]flow.Prompt, len(b.open))
	for i, p := range b.open {
		prompts[i] = p.Prompt
	}
	return prompts
}

// ErrNoPrompt is the error for an id that is not, or no longer, waiting.
var ErrNoPrompt = errors.New("no such prompt is waiting: it may have been answered, or have timed out")

// Answer settles the prompt with the given id.
func (b *Broker) Answer(id string, answer flow.Answer, via string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.open, func(p *openPrompt) bool { return p.ID == id })
	if i < 0 {
		return ErrNoPrompt
	}
	p := b.open[i]
	if !slices.ContainsFunc(p.Choices, func(c flow.Choice) bool { return c.Answer == answer }) {
		return fmt.Errorf("prompt %s does not offer the answer %q", id, answer)
	}
	b.open = slices.Delete(b.open, i, i+1)
	p.by = flow.Person{Name: owner(), Via: via}
	p.answer <- answer
	return nil
}
