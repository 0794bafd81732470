// Package sql classes the SQL that AWS's data APIs carry: PartiQL, PostgreSQL, MySQL,
// Redshift and Athena. It reads the text as each of them would and keeps the worst.
// Only a query that calls nothing but well-known pure functions is a read.
package sql

import (
	"errors"
	"fmt"
	"strings"

	"drawbar/internal/flow"
)

// maxText is four times Athena's limit, the largest.
const maxText = 1 << 20

var (
	errUnclosed = errors.New("the SQL has a string or comment that does not end")
	errTooLong  = fmt.Errorf("the SQL is %w: the limit is 1 MiB", flow.ErrTooLarge)
)

// Effect returns the worst effect of the statements in text. With an error, that is destructive.
func Effect(text string) (flow.Effect, error) {
	if len(text) > maxText {
		return flow.Destructive, errTooLong
	}
	readings := dialects
	if !strings.ContainsAny(text, disputed) {
		readings = dialects[:1]
	}
	worst, understood := flow.Read, false
	for _, d := range readings {
		// A server may run the statements that come before one that it cannot read.
		effect, closed := d.effect(text)
		worst, understood = min(worst, effect), understood || closed
	}
	if !understood {
		return flow.Destructive, errUnclosed
	}
	return worst, nil
}

func (d dialect) effect(text string) (worst flow.Effect, closed bool) {
	worst = flow.Read
	var s statement
	for token := range d.tokens(text) {
		if token == unclosed {
			return min(worst, s.add(";")), false
		}
		if worst = min(worst, s.add(token)); token == ";" {
			s = statement{}
		}
	}
	return min(worst, s.add(";")), true
}

// A statement judges each token once it has seen the next.
type statement struct {
	verb          string // the first word
	before, token string
	plan          bool // it is an EXPLAIN that runs nothing
}

// add returns the effect of the token before next.
func (s *statement) add(next string) flow.Effect {
	effect := flow.Read
	switch {
	case s.verb == "" && (s.token == "" || s.token == "("):
	case s.verb == "":
		s.verb, s.plan = s.token, s.token == "EXPLAIN" && explainable[next]
		if effect = s.judge(next); !queries[s.verb] {
			effect = min(effect, flow.Write)
		}
	case !s.plan:
		effect = s.judge(next)
	}
	s.before, s.token = s.token, next
	return effect
}

func (s *statement) judge(next string) flow.Effect {
	switch {
	case s.destroys(next):
		return flow.Destructive
	case s.verb == "SHOW":
	case next == "(" && (s.token == quoted || isLetter(s.token[0])) && s.before != "AS":
		if !pure[s.token] || s.before == "." && s.token != quoted {
			return flow.Write
		}
	case changes[s.token], s.token == ":" && next == "=":
		return flow.Write
	}
	return flow.Read
}

func (s *statement) destroys(next string) bool {
	switch s.token {
	case "DELETE", "TRUNCATE":
		// Not as a privilege, a trigger's event, a foreign key's action or the function for numbers.
		return s.verb != "GRANT" && s.verb != "REVOKE" && !events[s.before] && (s.token == "DELETE" || next != "(")
	case "DROP":
		return s.verb != "GRANT" && s.verb != "REVOKE" && (s.verb != "ALTER" || next != "DEFAULT" && next != "NOT")
	case "REPLACE":
		return s.before == "OR"
	case "OVERWRITE":
		return s.before == "INSERT"
	case "CLEANPATH":
		return s.verb == "UNLOAD"
	case "VACUUM", "PURGE": // Athena's VACUUM expires a table's history
		return s.token == s.verb
	case "EXECUTE", "PREPARE", "DO": // the text that runs is in a string, or elsewhere
		return s.token == s.verb
	}
	return false
}

var (
	queries     = set("SELECT WITH VALUES TABLE SHOW DESCRIBE DESC EXPLAIN EXISTS")
	explainable = set("SELECT WITH INSERT UPDATE DELETE MERGE")
	events      = set("ON BEFORE AFTER OR OF")
	// Words that make a query change or lock something.
	changes = set("INSERT UPDATE MERGE INTO CREATE REPLACE REFRESH DECLARE EXECUTE SHARE LOCK NEXTVAL")
	// What may stand before "(" in a read: keywords, types and functions with no side effect.
	pure = set(`SELECT FROM WHERE JOIN ON USING AND OR NOT IN EXISTS ANY ALL SOME AS BY HAVING OVER FILTER GROUP VALUES UNION
		INTERSECT EXCEPT DISTINCT CASE WHEN THEN ELSE BETWEEN LIKE ILIKE IS LIMIT OFFSET LATERAL MATERIALIZED ROW ARRAY INTERVAL
		ROLLUP CUBE SETS GROUPING EXPLAIN CAST TRY_CAST CONVERT CHAR VARCHAR VARYING DECIMAL NUMERIC TIMESTAMP TIME DATE
		COUNT SUM AVG MIN MAX MEDIAN STDDEV VARIANCE BOOL_AND BOOL_OR ARRAY_AGG STRING_AGG GROUP_CONCAT LISTAGG JSON_AGG JSONB_AGG
		PERCENTILE_CONT PERCENTILE_DISC APPROX_DISTINCT APPROX_PERCENTILE ROW_NUMBER RANK DENSE_RANK NTILE LAG LEAD FIRST_VALUE LAST_VALUE
		COALESCE NULLIF IFNULL ISNULL NVL IF GREATEST LEAST ABS ROUND TRUNC TRUNCATE FLOOR CEIL CEILING MOD POWER SQRT LN LOG EXP SIGN RANDOM RAND
		LOWER UPPER LENGTH LEN CHAR_LENGTH TRIM LTRIM RTRIM SUBSTRING SUBSTR LEFT RIGHT CONCAT CONCAT_WS REPLACE POSITION STRPOS
		SPLIT_PART LPAD RPAD FORMAT MD5 REGEXP_REPLACE REGEXP_LIKE REGEXP_SUBSTR TO_CHAR TO_DATE TO_TIMESTAMP TO_NUMBER
		NOW GETDATE CURDATE EXTRACT DATE_TRUNC DATE_PART DATE_ADD DATE_SUB DATEADD DATEDIFF DATE_FORMAT AGE YEAR MONTH DAY HOUR AGO BIN
		UNNEST GENERATE_SERIES ARRAY_LENGTH CARDINALITY TO_JSON TO_JSONB ROW_TO_JSON JSON_EXTRACT JSON_OBJECT JSON_BUILD_OBJECT JSONB_BUILD_OBJECT
		VERSION DATABASE CURRENT_DATABASE CURRENT_SCHEMA PG_SIZE_PRETTY PG_RELATION_SIZE PG_TOTAL_RELATION_SIZE PG_DATABASE_SIZE
		BEGINS_WITH CONTAINS ATTRIBUTE_TYPE SIZE MISSING`)
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
