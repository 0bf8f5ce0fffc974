package record

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLeaseKeepsOutASecondDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := NewStore(t.TempDir())
		first := create(t, store, "r")
		create(t, store, "other")
		if _, err := store.Lease(t.Context(), "r", time.Second); !errors.Is(err, ErrBusy) || !store.Driven("r") {
			t.Errorf("got %v; driven: %t", err, store.Driven("r"))
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := store.Lease(cancelled, "r", time.Minute); !errors.Is(err, context.Canceled) {
			t.Errorf("when cancelled: %v", err)
		}

		time.AfterFunc(time.Second, first.Release)
		second, err := store.Lease(t.Context(), "r", time.Minute)
		check(t, err)
		second.Release()
		if store.Driven("r") || store.Driven("missing") {
			t.Error("a run without a holder counts as driven")
		}
	})
}

func TestAFreeRunIsLeasedWithoutPatience(t *testing.T) {
	store := NewStore(t.TempDir())
	create(t, store, "r").Release()
	lease, err := store.Lease(t.Context(), "r", 0)
	check(t, err)
	lease.Release()
}

func TestCancelReachesOnlyThePresentHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := NewStore(t.TempDir())
		heard := func(lease *Lease) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			defer lease.Release()
			return lease.AwaitCancel(ctx)
		}
		first := create(t, store, "r")
		check(t, store.RequestCancel("r"))
		if !heard(first) {
			t.Error("the holder missed the request")
		}
		second, err := store.Lease(t.Context(), "r", 0)
		check(t, err)
		if heard(second) {
			t.Error("the next holder heard it too")
		}
	})
}

func TestAnEditWaitsTenSecondsForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, start := t.TempDir(), time.Now()
		first, err := BeginEdit(t.Context(), dir)
		check(t, err)
		_, err = BeginEdit(t.Context(), dir)
		if waited := time.Since(start); waited != 10*time.Second || err == nil || !strings.Contains(err.Error(), "held it for ten seconds") {
			t.Errorf("after %s: %v", waited, err)
		}

		time.AfterFunc(9*time.Second, first.End)
		second, err := BeginEdit(t.Context(), dir)
		check(t, err)
		second.End()
	})
}
