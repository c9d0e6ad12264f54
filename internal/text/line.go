package text

import (
	"bufio"
	"bytes"
	"errors"
)

// ReadLine returns the next line of r without its "\n", in the memory of buffer
// if it fits. A line of more than limit bytes, its line end aside, is skipped
// without being held, and reported as tooLong. A last line that has no line end
// comes together with io.EOF.
func ReadLine(r *bufio.Reader, buffer []byte, limit int64) (line []byte, tooLong bool, err error) {
	line = buffer[:0]
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.ReadSlice('\n')
		if tooLong = tooLong || int64(len(line)+len(bytes.TrimRight(part, "\r\n"))) > limit; tooLong {
			line = line[:0]
		} else {
			line = append(line, part...)
		}
	}
	return bytes.TrimSuffix(line, []byte("\n")), tooLong, err
}
