package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/toolname"
)

// nameLengthFlag is --max-name-length, of list and serve. It is zero if not given.
type nameLengthFlag int

func (f *nameLengthFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(f, "max-name-length", "shorten the names that models see to `N` characters, for a\nclient that adds a prefix (default 63)")
	completeFlag(cmd, "max-name-length", cobra.NoFileCompletions)
}

func (f *nameLengthFlag) Set(value string) error {
	length, err := strconv.Atoi(value)
	if err != nil || length < toolname.MinLength || length > toolname.MaxLength {
		return fmt.Errorf("want a number from %d to %d", toolname.MinLength, toolname.MaxLength)
	}
	*f = nameLengthFlag(length)
	return nil
}

func (f *nameLengthFlag) String() string { return strconv.Itoa(int(*f)) }

func (*nameLengthFlag) Type() string { return "int" }
