package memory

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func reserve(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), nil
}

func commit(reserved []byte, from, to int) error {
	_, err := windows.VirtualAlloc(uintptr(unsafe.Pointer(&reserved[from])), uintptr(to-from), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func release(reserved []byte) {
	_ = windows.VirtualFree(uintptr(unsafe.Pointer(&reserved[0])), 0, windows.MEM_RELEASE)
}
