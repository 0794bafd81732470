package elastic

import (
	"slices"
	"strings"

	"drawbar/internal/service/call"
)

// Every route here starts at the API's name: the index and any path prefix come before it.

var (
	consoleProxy = call.Route("api/console/proxy")
	documents    = call.Route("_doc|_source/*")
	typedReads   = call.Route("_search|_count|_msearch|_mget|_mtermvectors|_termvectors")

	// A DELETE of these frees what a search held.
	cursors = call.Routes{"_pit", "_search/scroll|point_in_time", "_search/scroll|point_in_time/*"}

	// A DELETE of these undoes a link or a setting, or drops a search's stored answer.
	reversible = call.Routes{
		"_alias|_aliases|_block|_async_search/*", "_eql|_query|_plugins/search|async|_asynchronous_search/*", "_sql/async/delete/*",
		"_cluster/voting_config_exclusions", "_cluster/decommission/awareness", "_cluster/routing/awareness/weights",
		"_cluster/routing/awareness/*/weights", "_nodes/*/shutdown", "_data_stream/*/_lifecycle|_options",
		"_ml/calendars|trained_models/*/jobs|model_aliases/*", "_plugins/_security/api/cache", "_plugins/_replication/_autofollow",
	}
)

// Reads that may be sent as a POST.
const queries = `
	_search _search/scroll|template|point_in_time _search/scroll/* _msearch _msearch/template _async_search _pit
	_count _mget _explain _explain/* _termvectors _termvectors/* _mtermvectors _field_caps _terms_enum _search_shards
	_validate/query _analyze _rank_eval _knn_search _knn_eval _rollup_search _graph/explore _mvt/*/*/*/* _disk_usage
	_doc/*/_explain|_termvectors _render/template _render/template/* _resolve/index/* _project/tags
	_cat/count _cat/count/* _cluster/allocation/explain _eql/search _query _query/async _query/async/*/stop
	_sql _sql/translate|close _fleet/_fleet_search|_fleet_msearch _query_rules/*/_test
	_application/search_application/*/_search|_render_query
	_index_template/_simulate _index_template/_simulate|_simulate_index/*
	_ingest/_simulate _ingest/*/_simulate _ingest/pipeline/*/_simulate
	_text_structure/find_structure|find_message_structure|test_grok_pattern
	_transform/_preview _transform/*/_preview _watcher/_query/watches
	_prometheus/api/v1/labels|query|query_exemplars|query_range|series
	_prometheus/*/api/v1/labels|query|query_exemplars|query_range|series
	_security/_query/api_key|role|user _security/user|profile/_has_privileges _security/user/*/_has_privileges
	_security/profile/_suggest
	_ml/anomaly_detectors/_validate|_estimate_model_memory _ml/anomaly_detectors/_validate/detector
	_ml/anomaly_detectors/*/results/buckets|categories|influencers|overall_buckets|records
	_ml/anomaly_detectors/*/results/buckets|categories/*
	_ml/anomaly_detectors/*/model_snapshots _ml/anomaly_detectors/*/model_snapshots/*
	_ml/calendars _ml/calendars/* _ml/data_frame/_evaluate _ml/datafeeds/_preview _ml/datafeeds/*/_preview
	_ml/data_frame/analytics/_explain|_preview _ml/data_frame/analytics/*/_explain|_preview
	_plugins/_asynchronous_search _plugins/_sql|_ppl/_explain|stats _plugins/_sql/close _plugins/_transform/_preview
	_plugins/_ism/explain _plugins/_ism/explain/* _plugins/_security/authinfo|dashboardsinfo|tenantinfo|whoami
	_plugins/_alerting/monitors|comments/_search _plugins/_alerting/destinations/email_accounts|email_groups/_search
	_plugins/_anomaly_detection|_forecast/detectors|forecasters/_search|_validate
	_plugins/_anomaly_detection|_forecast/detectors|forecasters/results|tasks/_search
	_plugins/_flow_framework/workflow/_search _plugins/_flow_framework/workflow/state/_search _plugins/_knn/models/_search
	_plugins/_ml/agents|connectors|memory|memory_containers|model_groups|models|tasks/_search _plugins/_ml/memory/*/_search
	_plugins/_ml/memory_containers/*/memories/*/_search
	_plugins/_security_analytics/detectors|rules|findings|logtype/_search`

// Calls that act even when sent as a GET.
const actions = `
	_refresh _flush _flush/synced _forcemerge _cache/clear _scripts/painless/_execute _security/enroll/*
	_plugins/_notifications/feature/test/* _plugins/_knn/warmup/* _plugins/_reports/on_demand/*`

// Calls that discard something, whatever their body.
const discards = `
	_delete_by_query _features|_encryption/_reset _slm/_execute_retention _snapshot/*/_cleanup _remotestore/_restore
	_ml/anomaly_detectors/*/_reset _ml/anomaly_detectors/*/model_snapshots/*/_revert _transform/*/_reset
	_plugins/_flow_framework/workflow/*/_deprovision _plugins/_ml/memory_containers/*/memories/*/_delete_by_query`

// A rule judges the calls on a route, other than a DELETE.
type rule struct {
	route       call.Route
	judge       judge
	changesOnly bool // a GET of the route only shows what is there
}

// A judge is given the place in the path of the API's name.
type judge func(t target, start int) verdict

// rules is keyed by the API's name. The first that matches decides.
var rules = index(
	each(`_bulk _bulk/stream`, bulk),
	each(`_update _update/* _doc/*/_update _update_by_query _reindex`, byBody(scripted)).changes(),
	each(`_aliases`, byBody(aliasActions)).changes(),
	each(`_doc/_bulk|_update_by_query|_delete_by_query`, typedOrDocument),
	each(`_doc _doc/* _create/*`, always(write)).changes(),
	each(`_data_stream/_modify`, byBody(hasKey("deleting a backing index", "delete_backing_index"))).changes(),
	each(`_cluster/reroute`, reroute),
	each(`_rollover _rollover/*`, rollover),
	each(`_snapshot/*/*/_restore`, byBody(restore)),
	each(`_ilm/policy/* _plugins/_ism/policies/*`, byBody(hasKey("a policy that deletes indices", "delete"))).changes(),
	each(`_data_stream/*/_lifecycle`, byBody(hasKey("deleting data past an age", "data_retention"))).changes(),
	each(`_ilm/move/*`, byBody(moveStep)),
	each(`_plugins/_security/api/* _plugins/_security/api/*/*`, securityPatch).changes(),
	each(`_plugins/_sql _plugins/_async_query`, statement(sql)),
	each(`_plugins/_ppl`, statement(ppl)),
	each(discards, always(destructive(""))).changes(),
	each(actions, always(write)),
	each(queries, always(read)),
)

type ruleList []rule

func each(routes string, judge judge) (list ruleList) {
	for _, route := range strings.Fields(routes) {
		list = append(list, rule{route: call.Route(route), judge: judge})
	}
	return list
}

func (list ruleList) changes() ruleList {
	for i := range list {
		list[i].changesOnly = true
	}
	return list
}

func index(lists ...ruleList) map[string][]rule {
	byName := map[string][]rule{}
	for _, rule := range slices.Concat(lists...) {
		names, _, _ := strings.Cut(string(rule.route), "/")
		for name := range strings.SplitSeq(names, "|") {
			byName[name] = append(byName[name], rule)
		}
	}
	return byName
}

func always(v verdict) judge { return func(target, int) verdict { return v } }

// The APIs and plugins in which a GET is a read, apart from the rules above.
var (
	gettable = strings.Fields(`
		_alias _aliases _application _async_search _autoscaling _cat _ccr _cluster _component_template _connector _dangling
		_data_stream _enrich _eql _features _field_usage_stats _fleet _health_report _ilm _index_template _inference _info
		_ingest _insights _license _lifecycle _list _logstash _ltr _mapping _mappings _migration _ml _nodes _project_routing
		_prometheus _query _query_rules _recovery _reindex _remote _remotestore _resolve _rollup _rules _script_context
		_script_language _scripts _search _searchable_snapshots _security _segments _settings _shard_stores _slm _snapshot
		_source _sql _ssl _state _stats _streams _synonyms _tasks _template _text_structure _transform _upgrade _watcher _wlm _xpack`)
	gettablePlugins = strings.Fields(`
		_alerting _anomaly_detection _async_query _asynchronous_search _flow_framework _forecast _ism _job_scheduler _knn _ltr _ml
		_neural _notifications _observability _performanceanalyzer _query _replication _reports _rollup _search_relevance
		_security _security_analytics _sm _transform geospatial`)
)

func knownToGet(api []string) bool {
	if api[0] == "_plugins" {
		return len(api) > 1 && slices.Contains(gettablePlugins, api[1])
	}
	return slices.Contains(gettable, api[0])
}
