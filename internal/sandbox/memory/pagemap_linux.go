package memory

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The PAGEMAP_SCAN request of Linux 6.7, from <linux/fs.h>.
const (
	pagemapScan   = 0xc0606610
	pageIsFile    = 1 << 2
	pageIsPresent = 1 << 3
	pageIsSwapped = 1 << 4
)

// scanRequest is the kernel's struct pm_scan_arg.
type scanRequest struct {
	size, flags, start, end, walkEnd, vec, vecLen, maxPages     uint64
	categoryInverted, categoryMask, categoryAnyOf, returnedMask uint64
}

// pageRegion is the kernel's struct page_region.
type pageRegion struct{ start, end, _ uint64 }

// scan is pooled on the heap, where the addresses given to the kernel stay put.
type scan struct {
	request scanRequest
	regions [128]pageRegion
}

var scans = sync.Pool{New: func() any { return new(scan) }}

// pagemap stays open for the life of the process.
var pagemap = sync.OnceValues(func() (int, error) {
	return unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
})

// span is a range of offsets in a memory.
type span struct{ from, to int }

// scanPrivate appends the pages of memory that do not belong to its file,
// whether they are resident or swapped out.
func scanPrivate(memory []byte, found []span) ([]span, error) {
	fd, err := pagemap()
	if err != nil {
		return found, err
	}
	s := scans.Get().(*scan)
	defer scans.Put(s)
	base := uint64(uintptr(unsafe.Pointer(&memory[0])))
	for start, end := base, base+uint64(len(memory)); start < end; start = s.request.walkEnd {
		s.request = scanRequest{
			size: uint64(unsafe.Sizeof(s.request)), start: start, end: end,
			vec: uint64(uintptr(unsafe.Pointer(&s.regions))), vecLen: uint64(len(s.regions)),
			categoryInverted: pageIsFile, categoryMask: pageIsFile,
			categoryAnyOf: pageIsPresent | pageIsSwapped, returnedMask: pageIsPresent,
		}
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), pagemapScan, uintptr(unsafe.Pointer(&s.request)))
		if errno != 0 {
			return found, errno
		}
		if s.request.walkEnd <= start {
			return found, errors.New("the page scan made no progress")
		}
		for _, r := range s.regions[:n] {
			found = append(found, span{int(r.start - base), int(r.end - base)})
		}
	}
	return found, nil
}

// faultCount is the number of page faults that this thread has had, plus one.
type faultCount uint64

const unknownFaults faultCount = 0

func countFaults() faultCount {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_THREAD, &usage) != nil {
		return unknownFaults
	}
	return faultCount(usage.Minflt) + faultCount(usage.Majflt) + 1
}

// TracksPages reports whether the system can say which pages were written. It
// tries the whole mechanism once rather than trust a version number.
func TracksPages() bool { return tracksPages() }

var tracksPages = sync.OnceValue(func() bool {
	page := os.Getpagesize()
	region, err := Reserve(3 * page)
	if err != nil {
		return false
	}
	defer region.Release()
	memory, err := region.Commit(3 * page)
	if err != nil {
		return false
	}
	image, err := captureShared(memory)
	if err != nil {
		return false
	}
	defer image.Close()
	if _, err := image.Attach(memory); err != nil {
		return false
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := countFaults()
	memory[page] = memory[0] + 1
	counted := countFaults() > before
	private, err := scanPrivate(memory, nil)
	return err == nil && counted && slices.Equal(private, []span{{page, 2 * page}})
})
