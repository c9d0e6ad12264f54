// Package kv gives tools a durable key-value store, through the host functions
// kv.get, kv.list, kv.set and kv.delete.
//
// Each tool has keys of its own, found by its configured name, and a quota. With
// [Options.Per], so has each of its callers or tenants. A call is a transaction:
// it sees its own writes, which reach the disk together if it succeeds and are
// dropped if it fails. From its first use of the store to its end, a call has its
// keys to itself, so other calls that use the same ones wait, in this process or
// another. No other call does.
//
// [Open] a [Store] once, put [Store.Functions] among the Grants.Functions of each
// tool that may keep keys, and close the store after the registry. Package
// state/postgres has the same store in a database, for several machines.
package kv

import (
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/kvstore/boltfile"
	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// Per says who has keys of their own within a tool. The zero value is nobody: all
// of the tool's callers share its keys.
type Per string

const (
	// PerCaller gives keys to each [capability.Caller], by its Tenant and Name together.
	PerCaller Per = txn.PerCaller
	// PerTenant gives keys to each Tenant, which its callers share.
	PerTenant Per = txn.PerTenant
)

// Options are the terms of one tool's grant.
type Options struct {
	// Quota is how many bytes the tool may keep, or with Per each caller or tenant:
	// the keys, their values as JSON text, and 64 more for each key. Zero means 16 MiB.
	Quota int64
	// Per keeps callers or tenants apart. A call whose context has no such caller or
	// tenant is denied the store. Keys that were stored under another Per are kept,
	// but are out of reach.
	Per Per
}

// Store is one file that holds the keys of any number of tools. It is safe for
// concurrent use, and several processes may use the same file.
type Store struct {
	file         *boltfile.File
	transactions *txn.Store
}

// Open returns the store at path. It touches nothing: the file is made by the
// first write, and a fault in it is reported by the calls that use it. Locks
// are kept beside it, in the folder path + ".locks".
func Open(path string) *Store {
	file := boltfile.Open(path)
	return &Store{file: file, transactions: txn.NewStore(file)}
}

// Functions returns the host functions that grant a tool its part of the store.
func (s *Store) Functions(opts Options) capability.Set {
	return s.transactions.Functions(string(opts.Per), opts.Quota)
}

// Close waits for a read or a commit in progress and closes the file. Calls
// that have not ended fail as unavailable, so close the registry first.
func (s *Store) Close() error { return s.file.Close() }
