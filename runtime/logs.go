package runtime

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// lineCost is charged for each line beside its text, so empty ones run out too.
	lineCost = 16
	// stderrKept is the end of standard error that is kept whatever the log limit,
	// since a guest's last words are there.
	stderrKept = 32 << 10

	// After freeReports reports of progress, one in each reportInterval is passed on.
	freeReports    = 256
	reportInterval = 50 * time.Millisecond
	maxReportBytes = 1 << 10
)

// callLogs is what one call has logged.
type callLogs struct {
	room       int64
	dropping   bool
	partial    [2][]byte // the unfinished lines of standard output and error
	stderr     []byte
	stdout     io.Writer // takes standard output instead of the log
	stderrCopy io.Writer // takes all of standard error, beside the log
	reports    int
	lastReport time.Duration
}

var streamLevels = [2]string{"stdout", "stderr"}

func (i *instance) log(level, message string) {
	l := &i.run.logs
	if l.dropping {
		return
	}
	if l.room -= lineCost; l.room >= 0 {
		i.emit(Event{Kind: EventLog, Level: level, Message: text.Clip(message, int(l.room))})
	}
	if l.room -= int64(len(message)); l.room < 0 {
		l.dropping = true
		limit := text.Size(i.tool.spec.Limits.Logs)
		i.emit(Event{Kind: EventLog, Level: "warn", Message: "the log limit of " + limit + " is reached; the rest is dropped"})
	}
}

// writeLog serves log.write.
func (i *instance) writeLog(request []byte) error {
	message, ok := jsonscan.String(jsonscan.Field(request, "message"))
	if !ok {
		return abi.Errorf(abi.InvalidInput, `log.write needs a "message", which is a string`)
	}
	level, _ := jsonscan.String(jsonscan.Field(request, "level"))
	switch level = strings.ToLower(level); level {
	case "debug", "warn", "error":
	case "trace":
		level = "debug"
	case "warning":
		level = "warn"
	default:
		level = "info"
	}
	i.log(level, message)
	return nil
}

// reportProgress serves progress.report.
func (i *instance) reportProgress(request []byte) error {
	progress, err := strconv.ParseFloat(string(jsonscan.Field(request, "progress")), 64)
	if err != nil {
		return abi.Errorf(abi.InvalidInput, `progress.report needs a "progress", which is a number`)
	}
	l, at := &i.run.logs, now()
	if l.reports++; l.reports > freeReports && at-l.lastReport < reportInterval {
		return nil
	}
	l.lastReport = at
	total, err := strconv.ParseFloat(string(jsonscan.Field(request, "total")), 64)
	if err != nil {
		total = 0
	}
	message, _ := jsonscan.String(jsonscan.Field(request, "message"))
	i.emit(Event{Kind: EventProgress, Progress: progress, Total: total, Message: text.Clip(message, maxReportBytes)})
	return nil
}

// Output implements wasi.Guest.
func (i *instance) Output(fd int, p []byte) error {
	l := &i.run.logs
	if fd == 1 && l.stdout != nil {
		_, err := l.stdout.Write(p)
		return err
	}
	if fd == 2 && l.stderrCopy != nil {
		if _, err := l.stderrCopy.Write(p); err != nil {
			return err
		}
	}
	if fd == 2 {
		l.stderr = append(l.stderr, p[max(0, len(p)-stderrKept):]...)
		if len(l.stderr) > 2*stderrKept {
			l.stderr = append(l.stderr[:0], l.stderr[len(l.stderr)-stderrKept:]...)
		}
	}
	partial := &l.partial[fd-1]
	for i.run.onEvent != nil && !l.dropping && len(p) > 0 {
		line, rest, ended := bytes.Cut(p, []byte("\n"))
		*partial, p = append(*partial, line[:min(int64(len(line)), l.room+1)]...), rest
		if ended || int64(len(*partial)) > l.room {
			i.log(streamLevels[fd-1], strings.TrimSuffix(string(*partial), "\r"))
			*partial = (*partial)[:0]
		}
	}
	return nil
}

func (i *instance) flushLogs() {
	for n, partial := range i.run.logs.partial {
		if len(partial) > 0 {
			i.log(streamLevels[n], string(partial))
		}
	}
}

// StandardError implements convention.Guest.
func (i *instance) StandardError() string { return string(i.run.logs.stderr) }
