package mongo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const (
	maxNesting = 100 // MongoDB allows 20 levels of sub-pipelines
	maxNotes   = 4
)

var readStages = strings.Fields(`
	$addFields $bucket $bucketAuto $changeStream $changeStreamSplitLargeEvent $collStats $count $currentOp
	$densify $documents $facet $fill $geoNear $graphLookup $group $indexStats $limit $listClusterCatalog
	$listLocalSessions $listSampledQueries $listSearchIndexes $listSessions $lookup $match $planCacheStats
	$project $querySettings $queryStats $rankFusion $redact $replaceRoot $replaceWith $sample $score $scoreFusion
	$search $searchMeta $set $setWindowFields $shardedDataDistribution $skip $sort $sortByCount $unionWith
	$unset $unwind $vectorSearch`)

// inspectAggregate refines op by its pipeline. unread is why the body was not parsed, if so.
func inspectAggregate(r *flow.Request, op flow.Operation, pipeline []byte, unread error) flow.Operation {
	var stages any
	found := outputs{effect: flow.Read}
	if unread == nil && mayHaveFormPipeline(r) {
		unread = errors.New("a pipeline is also given as a form or in the URL")
	}
	if unread == nil && len(pipeline) > 0 {
		unread = call.Unmarshal(pipeline, &stages)
	}
	if unread == nil {
		unread = found.pipeline(stages, 0)
	}
	if op.Effect = found.effect; unread != nil {
		op.Effect, op.Unread = flow.Destructive, unread
	}
	for _, note := range found.notes {
		op.Summary += ", " + note
	}
	return op
}

// mayHaveFormPipeline looks where a web framework would find "pipeline[0][$out]=name".
func mayHaveFormPipeline(r *flow.Request) bool {
	form := r.URL.RawQuery
	if call.MayBeForm(r) {
		content, _ := r.Body.Bytes(maxPipeline) // it has been read
		form += "&" + string(content)
	}
	for pair := range strings.SplitSeq(form, "&") {
		key, _, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(key); err == nil {
			key = decoded
		}
		if strings.HasPrefix(strings.TrimLeft(key, "["), "pipeline") {
			return true
		}
	}
	return false
}

// outputs gathers what a pipeline does besides reading.
type outputs struct {
	effect flow.Effect
	notes  []string
}

func (o *outputs) add(effect flow.Effect, note string) {
	if effect < o.effect || len(o.notes) < maxNotes {
		o.notes = append(o.notes, note)
	}
	o.effect = min(o.effect, effect)
}

// pipeline looks at keys only: "$out" as a value refers to a field.
func (o *outputs) pipeline(value any, depth int) error {
	stages, ok := value.([]any)
	if !ok {
		return errors.New("the pipeline is not a list of stages")
	}
	if depth > maxNesting {
		return fmt.Errorf("the pipeline is %w: it nests more than %d deep", flow.ErrTooLarge, maxNesting)
	}
	for _, each := range stages {
		stage, ok := each.(map[string]any)
		if !ok {
			return errors.New("a stage of the pipeline is not an object")
		}
		for _, name := range slices.Sorted(maps.Keys(stage)) {
			switch {
			case name == "$out":
				o.add(flow.Destructive, "replacing "+destination(stage[name])+" ($out)")
			case name == "$merge":
				o.add(flow.Write, "writing into "+destination(stage[name])+" ($merge)")
			case !slices.Contains(readStages, name):
				o.add(flow.Write, "with the unknown stage "+call.Word(plain.Clip(name, maxFilter)))
			}
			for _, inner := range subPipelines(name, stage[name]) {
				if err := o.pipeline(inner, depth+1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// subPipelines finds where MongoDB forbids $out and $merge, though an imitation may not.
func subPipelines(stage string, value any) (inner []any) {
	options, _ := value.(map[string]any)
	switch stage {
	case "$lookup", "$unionWith":
		if pipeline, ok := options["pipeline"]; ok {
			inner = append(inner, pipeline)
		}
	case "$rankFusion", "$scoreFusion":
		input, _ := options["input"].(map[string]any)
		return subPipelines("$facet", input["pipelines"])
	case "$facet":
		for _, name := range slices.Sorted(maps.Keys(options)) {
			inner = append(inner, options[name])
		}
	}
	return inner
}

// destination reads "name", {db, coll}, or either under "into".
func destination(value any) string {
	options, _ := value.(map[string]any)
	if into, ok := options["into"]; ok {
		return destination(into)
	}
	name, _ := value.(string)
	collection, _ := options["coll"].(string)
	if database, ok := options["db"].(string); ok {
		collection = database + "." + collection
	}
	if name = cmp.Or(name, collection); name == "" {
		return "another store"
	}
	return call.Word(plain.Clip(name, maxFilter))
}
