package txn

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

func (t *transaction) list(ctx context.Context, req request) ([]byte, error) {
	const longestEnd = len(`],"more":false}`)
	reply, count, more := []byte(`{"keys":[`), 0, false
	err := t.visible(ctx, req, func(key string) bool {
		quoted, _ := json.Marshal(key) // a string always encodes
		size := int64(len(reply) + len(",") + len(quoted) + longestEnd)
		if count == MaxPageKeys || count > 0 && t.call.MaxReply > 0 && size > t.call.MaxReply {
			more = true
			return false
		}
		if count++; count > 1 {
			reply = append(reply, ',')
		}
		reply = append(reply, quoted...)
		return true
	})
	if err != nil {
		return nil, err
	}
	return append(strconv.AppendBool(append(reply, `],"more":`...), more), '}'), nil
}

// visible yields in order the matching keys, as the call's writes leave them.
func (t *transaction) visible(ctx context.Context, req request, yield func(string) bool) error {
	var fresh []string
	for key, value := range t.writes {
		if value != nil && key > req.after && strings.HasPrefix(key, req.prefix) {
			fresh = append(fresh, key)
		}
	}
	slices.Sort(fresh)
	t.call.Charge(visitFuel * int64(len(t.writes)))
	wanted := true
	err := t.keys.Scan(ctx, req.prefix, req.after, func(key string) bool {
		t.call.Charge(visitFuel)
		for ; wanted && len(fresh) > 0 && fresh[0] <= key; fresh = fresh[1:] {
			wanted = yield(fresh[0])
		}
		if _, written := t.writes[key]; wanted && !written {
			wanted = yield(key)
		}
		return wanted
	})
	if err == nil && wanted {
		slices.Values(fresh)(yield)
	}
	return err
}
