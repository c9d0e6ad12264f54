package inspect

import (
	"strings"
	"testing"
)

func TestOnlyALongListOfSocketFunctionsIsCutShort(t *testing.T) {
	five := strings.Fields("a b c d e")
	for want, reach := range map[string]Reach{
		"a and 4 more":  {Kind: "sockets", Functions: five},
		"a, b, c, d":    {Kind: "sockets", Functions: five[:4]},
		"a, b, c, d, e": {Kind: "fs", Functions: five},
	} {
		if got := reach.functionsText(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
