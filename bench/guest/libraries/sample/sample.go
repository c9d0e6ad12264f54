// Package sample makes the inputs of the guest in its parent directory, as JSON.
package sample

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Issue is an entry in an issue tracker's reply.
type Issue struct {
	ID        int64     `json:"id"`
	URL       string    `json:"url"`
	Title     string    `json:"title"`
	State     string    `json:"state"`
	Body      string    `json:"body"`
	User      *Named    `json:"user"`
	Assignees []*Named  `json:"assignees"`
	Labels    []string  `json:"labels"`
	Locked    bool      `json:"locked"`
	CreatedAt time.Time `json:"created_at"`
}

// Named is a user of the tracker.
type Named struct {
	ID     int64  `json:"id"`
	Login  string `json:"login"`
	Avatar string `json:"avatar_url"`
}

// Records is a short list of issues.
func Records() string { return issues(10) }

// Reply is a long list of issues.
func Reply() string { return issues(300) }

func issues(count int) string {
	user := func(n int) *Named {
		return &Named{int64(n), fmt.Sprint("user", n%17), fmt.Sprint("https://example.com/avatars/", n)}
	}
	items := make([]Issue, count)
	for n := range items {
		items[n] = Issue{
			ID: int64(n) * 7919, URL: fmt.Sprint("https://example.com/issues/", n), Title: fmt.Sprint("Connection refused by db-", n),
			State: []string{"open", "closed"}[n%2], Body: strings.Repeat("The \"orders\" service fails at start.\n", 1+n%9),
			User: user(n), Assignees: []*Named{user(n + 1), user(n + 2)}, Labels: []string{"bug", "database"},
			CreatedAt: time.Unix(1_700_000_000+int64(n)*4000, 0).UTC(),
		}
	}
	return object("items", items)
}

// Markdown is a document with the common kinds of markup.
func Markdown() string {
	return document("## Step %[1]d\n\nRestart **db-%[1]d** with `systemctl`, then read [the log](https://example.com/%[1]d) for _errors_.\n" +
		"It takes about a minute, and the replicas follow by themselves.\n\n- Check the pool\n- Check the disk\n  1. Free space\n  2. Latency\n\n" +
		"> Never restart two at once.\n\n```sh\nping db-%[1]d\n```\n\n| Host | State |\n|---|---|\n| db-%[1]d | up |\n\n")
}

// HTML is a page with the common kinds of element.
func HTML() string {
	return document(`<div class="step"><h2 id="s%[1]d">Step %[1]d</h2><p>Restart <b>db-%[1]d</b> with <code>systemctl</code>, then read ` +
		`<a href="https://example.com/%[1]d">the log</a> for <em>errors</em>. It takes about a minute &amp; the replicas follow.</p>` +
		`<ul><li>Check the pool</li><li>Check the disk<ol><li>Free space</li><li>Latency</li></ol></li></ul>` +
		`<blockquote>Never restart two at once.</blockquote><pre><code>ping db-%[1]d</code></pre></div>`)
}

func document(section string) string {
	var text strings.Builder
	for n := range 25 {
		fmt.Fprintf(&text, section, n)
	}
	return object("text", text.String())
}

func object(key string, value any) string {
	encoded, _ := json.Marshal(map[string]any{key: value}) // these types always encode
	return string(encoded)
}
