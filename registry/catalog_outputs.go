package registry

// catalogOutputs describes the outputs of the built-in catalog tool for tools.list,
// since code must know a result's shape before it sees one. The tool does not declare
// them, which spares every other model their length, and every call their check.
var catalogOutputs = map[string]string{
	"pattern_search":   catalogOutput(pageSchemas+`,"hint":`+stringSchema+`,"patterns":`+patternsSchema, `"count","total_matched","truncated","patterns"`),
	"pattern_match":    catalogOutput(`"count":`+numberSchema+`,"hint":`+stringSchema+`,"patterns":`+patternsSchema, `"count","patterns"`),
	"pattern_history":  catalogOutput(`"pattern_id":`+stringSchema+`,`+patternSchemas, `"pattern_id"`),
	"describe_service": catalogOutput(`"service":`+stringSchema+`,`+serviceSchemas+`,"top_patterns":`+summariesSchema, `"service"`),
	"list_services":    catalogOutput(pageSchemas+`,"services":`+servicesSchema, `"count","total_matched","truncated","services"`),
}

const (
	stringSchema = `{"type":"string"}`
	numberSchema = `{"type":"number"}`

	// These are members of "properties".
	pageSchemas    = `"count":` + numberSchema + `,"total_matched":` + numberSchema + `,"truncated":{"type":"boolean"},"next_cursor":` + stringSchema
	summarySchemas = `"template":` + stringSchema + `,"count":` + numberSchema + `,"baseline":` + numberSchema + `,"verdict":` + stringSchema
	patternSchemas = summarySchemas + `,"service":` + stringSchema + `,"source":` + stringSchema + `,"rule_name":` + stringSchema +
		`,"tags":{"type":"array","items":` + stringSchema + `},"first_seen":` + stringSchema + `,"last_seen":` + stringSchema
	serviceSchemas = `"first_seen":` + stringSchema + `,"pattern_count":` + numberSchema

	listOfObjects   = `{"type":"array","items":{"type":"object","properties":{`
	patternsSchema  = listOfObjects + `"id":` + stringSchema + `,` + patternSchemas + `},"required":["id","template","count","baseline","first_seen","last_seen"]}}`
	summariesSchema = listOfObjects + `"id":` + stringSchema + `,` + summarySchemas + `},"required":["id","template","count","baseline"]}}`
	servicesSchema  = listOfObjects + `"name":` + stringSchema + `,` + serviceSchemas + `},"required":["name","first_seen","pattern_count"]}}`
)

func catalogOutput(properties, required string) string {
	return `{"type":"object","properties":{"found":{"type":"boolean"},"data":{"type":"object","properties":{` + properties +
		`},"required":[` + required + `]}},"required":["found","data"]}`
}
