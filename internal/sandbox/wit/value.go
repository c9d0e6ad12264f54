package wit

// Value is a value of a [Type], as the host's functions take and give it.
//
//	bool                             bool
//	u8 to u64                        uint64
//	s8 to s64                        int64
//	f32, f64                         float64
//	char                             rune
//	string                           string
//	list<u8>                         []byte
//	other lists, record, tuple       []Value
//	variant, enum, option, result    Case
//	flags                            uint64, with bit n for field n
//	own, borrow                      the host's own object for the resource
type Value = any

// Case is a value of a variant: the position of its case among the Fields, and
// that case's payload if it has one. For an option 0 is none; for a result 0 is ok.
type Case struct {
	Index   int
	Payload Value
}

// Some returns the option that holds a value.
func Some(value Value) Case { return Case{Index: 1, Payload: value} }
