package policy

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// CodeYoung is the code of a version that is refused, or hidden, for its age.
const CodeYoung = "too_young"

const (
	exemptHint = "wait, or add it to supply_chain.exempt"
	maxStarts  = 32
)

// Alarmed reports whether the model has read flagged text, or a decoy has been sent astray.
func (s *State) Alarmed() bool { return s.lastHit != nil || s.stolen != "" }

func (j *judgement) supply() {
	f := &j.facts.Supply
	if f.Unread != nil {
		subject := plain.Clip(cmp.Or(f.Name, j.facts.Line), maxSource)
		j.deny(supplyReason("unreadable", subject, subject+" cannot be checked: "+f.Unread.Error(), ""))
	}
	if f.Unfamiliar {
		j.unfamiliar()
	}
	p := f.Package
	if p == nil {
		return
	}
	for _, advisory := range p.Advisories {
		if advisory.Malware {
			j.deny(supplyReason("malware", shown(*p), shown(*p)+" is known malware ("+plain.Clip(advisory.ID, 64)+")", ""))
			return
		}
	}
	rules := j.rules.Supply
	if rules.Young(f.Ecosystem, *p, j.now) && p.Lockfile == "" {
		j.deny(supplyReason(CodeYoung, shown(*p), shown(*p)+" "+rules.youth(*p, j.now), exemptHint))
		return
	}
	j.install()
	if p.Undated != "" && rules.Ages(f.Ecosystem, p.Name, p.Version) && !rules.Undated.Match(f.Registry) {
		topic, which := "undated", "that has no date"
		if p.Undated != flow.NoDates { // a yes to a dateless registry is not one to a failure
			topic, which = "unlisted", "whose date cannot be looked up"
		}
		j.gap(topic, "Package of unknown age from ", "is of unknown age: "+string(p.Undated), which,
			fmt.Sprintf("add %q to supply_chain.undated to let its packages pass with no date", f.Registry.String()))
	}
	if p.Unadvised != "" {
		j.gap("unadvised", "Package with no word on advisories from ", "could not be checked for advisories: "+string(p.Unadvised),
			"whose advisories cannot be looked up", "check supply_chain.osv_url, or turn supply_chain.advisories off")
	}
}

func supplyReason(code, subject, message, hint string) Reason {
	return Reason{
		Cause: SupplyChain, Code: code, Status: http.StatusUnavailableForLegalReasons, Subject: subject, Hint: hint,
		Message: supplyBlocked + message + ".",
	}
}

func (j *judgement) supplyKey(topic, item string) key {
	return key{kind: packageKey, target: j.facts.Supply.Registry, service: j.facts.Supply.Ecosystem, server: topic, detail: item}
}

// unfamiliar closes the way out that a registry is: it, or whoever it fetches from, learns each name that it is asked for.
func (j *judgement) unfamiliar() {
	if !j.state.Alarmed() {
		j.Provisional = true
		return
	}
	f := &j.facts.Supply
	if f.Audit { // every install sends one, and goes on without it
		j.deny(supplyReason("audit", "audit", "the audit names packages that are new to the project, and this run may be under attack", ""))
		return
	}
	title, subject, problem := "New package from ", f.Name, "is not a dependency of the project"
	if subject == "" {
		title, subject, problem = "Request that could carry data to the registry ", j.facts.Line, "is not a request for a dependency of the project"
	}
	own := j.supplyKey("new", subject)
	need := Need{
		exact: own, broad: j.supplyKey("new", ""), covers: []key{own}, subject: plain.Clip(subject, maxSource),
		problem: problem + ", and this run may be under attack",
		Question: flow.Question{
			Title: title + f.Registry.String(), Operation: j.facts.Line,
			Detail: plain.Clip(subject, maxSource) + " " + problem + ". Its name can carry data out, and its code would run.",
			Covers: "every new package from " + f.Registry.String(),
		},
	}
	if f.Name != "" {
		need.Question.Operation = "fetch " + need.subject
	}
	for start := f.Name; f.Ecosystem == "go" && strings.Contains(start, "/") && len(need.covers) < maxStarts; { // the go command tries each as a module
		start = start[:strings.LastIndexByte(start, '/')]
		need.covers = append(need.covers, j.supplyKey("new", start))
	}
	if j.state.stolen != "" {
		need.peril = robbed
	}
	j.requirePackage(need)
}

// install puts one question about all that a lockfile pins and a person must allow.
func (j *judgement) install() {
	f := &j.facts.Supply
	own, problem := j.concern(*f.Package)
	if problem == "" {
		return
	}
	need := Need{exact: own, broad: j.supplyKey("install", ""), subject: shown(*f.Package), problem: problem}
	if j.rules.Supply.Young(f.Ecosystem, *f.Package, j.now) {
		need.hint = exemptHint
	}
	var lines []string
	for _, p := range slices.Concat([]flow.Package{*f.Package}, f.Alongside) {
		k, problem := j.concern(p)
		if _, allowed := j.state.packages[k]; problem != "" && !allowed && !slices.Contains(need.covers, k) {
			need.covers, lines = append(need.covers, k), append(lines, plain.Line(shown(p)+" "+problem))
		}
	}
	operation := "install " + need.subject
	if len(lines) > 1 {
		operation += fmt.Sprintf(" and %d more", len(lines)-1)
	}
	if file := f.Package.Lockfile; file != "" {
		lines = append(lines, "Pinned in "+plain.Quote(file)+", which the agent can edit.")
	}
	need.Question = flow.Question{
		Title: "Young or vulnerable packages from " + f.Registry.String(), Operation: operation, Detail: strings.Join(lines, "\n"),
		Covers: "every vulnerable or pinned young version from " + f.Registry.String(),
	}
	j.requirePackage(need)
}

// concern returns why p needs a person, or "". The key holds the reasons, so a new one asks again.
func (j *judgement) concern(p flow.Package) (key, string) {
	var problems, flaws []string
	k := j.supplyKey("install", p.String())
	if j.rules.Supply.Young(j.facts.Supply.Ecosystem, p, j.now) {
		problems, k.detail = append(problems, j.rules.Supply.youth(p, j.now)), k.detail+" young"
	}
	for _, advisory := range p.Advisories {
		if advisory.Malware {
			return k, "" // no answer allows it
		}
		if advisory.Rank >= j.rules.Supply.AskFrom {
			flaws, k.detail = append(flaws, plain.Clip(advisory.ID, 64)+" ("+advisory.Severity+")"), k.detail+" "+advisory.ID
		}
	}
	if flaws != nil {
		problems = append(problems, "is vulnerable: "+plain.Clip(strings.Join(flaws, ", "), maxSource))
	}
	return k, strings.Join(problems, ", and it ")
}

// gap asks once for a registry, since what one package lacks the others are likely to.
func (j *judgement) gap(topic, title, problem, which, hint string) {
	f, k := &j.facts.Supply, j.supplyKey(topic, "")
	subject, covers := shown(*f.Package), "every package from "+f.Registry.String()+" "+which
	j.requirePackage(Need{
		exact: k, broad: k, covers: []key{k}, subject: subject, problem: problem, hint: hint,
		Question: flow.Question{
			Title: title + f.Registry.String(), Operation: "install " + subject, Covers: covers,
			Detail: subject + " " + problem + ".\nAny yes covers " + covers + ".",
		},
	})
}

func (j *judgement) requirePackage(need Need) {
	need.Cause = SupplyChain
	if by, ok := j.state.packages[need.exact]; ok {
		j.Granted, j.By = true, by
		return
	}
	j.require(need)
}

// rememberPackages takes in a no or a single yes. Either is about every request for what the question listed.
func (s *State) rememberPackages(need Need, a Answered, now time.Time) {
	for _, k := range need.covers {
		if a.Answer == flow.Deny {
			s.denials[k] = denial{now.Add(denialLength), a.By}
		} else {
			s.packages[k] = a.By
		}
	}
}
