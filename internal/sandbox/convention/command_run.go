package convention

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// runOperation runs the command as the host configured it, and answers
// {exitCode, stdout, stderr, files}.
func (s *commandSession) runOperation(o *CommandOperation, with []byte) (abi.Response, error) {
	limit := &outputLimit{max: s.MaxOutput}
	stdout, stderr := &capture{limit: limit}, &capture{limit: limit}
	if err := s.prepare(o, with, stdout); err != nil {
		return abi.Response{}, err
	}
	s.guest.CopyStandardError(stderr)
	status, err := s.invoke()
	if err != nil {
		return abi.Response{}, err
	}
	if !slices.Contains(o.okExit, status) {
		return exitFailure(status, stdout.data, string(stderr.data)), nil
	}
	output := strconv.AppendInt([]byte(`{"exitCode":`), int64(status), 10)
	if !o.parseJSON {
		output = appendStream(output, "stdout", stdout.data)
	} else if output, err = s.appendParsed(append(output, `,"stdout":`...), stdout.data, stderr.data); err != nil {
		return abi.Response{}, err
	}
	if output = appendStream(output, "stderr", stderr.data); len(o.collect) > 0 {
		if output, err = s.appendFiles(output, o.collect, limit); err != nil {
			return abi.Response{}, err
		}
	}
	return abi.Response{Output: append(output, '}')}, nil
}

// prepare gives the call its command line, its standard streams and its files.
func (s *commandSession) prepare(o *CommandOperation, with []byte, stdout *capture) error {
	given := valuesOf(with)
	args, err := o.commandLine(given)
	if err != nil {
		return err
	}
	s.guest.Redirect(o.standardInput(with, given), stdout)
	process := s.guest.Process()
	process.AddArguments(args)
	for _, file := range o.files {
		content, complete := file.content.expand(given)
		if !complete && len(file.content) == 1 {
			continue // the file is that one value, which is absent
		}
		if err := process.WriteFile(file.path, []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// appendStream also gives bytes that are not UTF-8 in base64, since text loses them.
func appendStream(output []byte, name string, data []byte) []byte {
	output = jsonscan.AppendString(append(output, `,"`+name+`":`...), string(data))
	if !utf8.Valid(data) {
		output = appendBase64(append(output, `,"`+name+`Base64":`...), data)
	}
	return output
}

func appendBase64(output, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(output, '"'), data), '"')
}

// appendParsed takes no output for null: many linters print nothing when all is well.
func (s *commandSession) appendParsed(output, stdout, stderr []byte) ([]byte, error) {
	if stdout = bytes.TrimSpace(stdout); len(stdout) == 0 {
		return append(output, "null"...), nil
	}
	err := jsonscan.Check(stdout, s.JSON)
	if scan, ok := errors.AsType[*jsonscan.Error](err); ok && scan.OverLimit {
		return nil, abi.Errorf(abi.TooLarge, "the command's standard output is over a limit: %v", err)
	} else if err != nil {
		return nil, abi.Errorf(abi.InvalidOutput, "the operation has parse: json, but the command's standard output is not JSON (%v)%s", err, lastWords(stdout, string(stderr)))
	}
	return append(output, stdout...), nil
}

// appendFiles adds the files that exist: text under "files", and the rest under "filesBase64".
func (s *commandSession) appendFiles(output []byte, paths []string, limit *outputLimit) ([]byte, error) {
	var texts, binaries [][]byte // members of the two objects
	for _, path := range paths {
		file := &capture{limit: limit}
		switch found, err := s.guest.Process().ReadFile(path, file); {
		case err != nil:
			return nil, err
		case !found:
		case utf8.Valid(file.data):
			texts = append(texts, jsonscan.AppendString(memberKey(path), string(file.data)))
		default:
			binaries = append(binaries, appendBase64(memberKey(path), file.data))
		}
	}
	if output = appendObject(output, "files", texts); binaries != nil {
		output = appendObject(output, "filesBase64", binaries)
	}
	return output, nil
}

func memberKey(name string) []byte { return append(jsonscan.AppendString(nil, name), ':') }

func appendObject(output []byte, name string, members [][]byte) []byte {
	return append(append(append(output, `,"`+name+`":{`...), bytes.Join(members, []byte(","))...), '}')
}
