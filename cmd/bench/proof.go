package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

const (
	packages          = 50
	allowedProofRatio = 2.0
)

const (
	codeFormat = "package p\n\nfunc Count(items int) int {\n\treturn %s / 10\n}\n"
	testFormat = "package p\n\nimport \"testing\"\n\nfunc TestCount(t *testing.T) {\n\tif Count(%d) != %d {\n\t\tt.Fail()\n\t}\n}\n"
)

// measureProof compares the proof of a fix in one package with one run of all the checks.
func measureProof(ctx context.Context, r *rig) error {
	files := map[string]string{"repo/go.mod": "module bench\n\ngo 1.21\n", "home/.config/gh-factory/config.yaml": "{}\n"}
	for i := range packages {
		files[fmt.Sprintf("repo/p%d/p.go", i)], files[fmt.Sprintf("repo/p%d/p_test.go", i)] = fmt.Sprintf(codeFormat, "items"), fmt.Sprintf(testFormat, 20, 2)
	}
	if err := r.commit(ctx, files); err != nil {
		return err
	}
	var proofs, checks []time.Duration
	for round := range r.rounds + 1 {
		// Each round's files are new to the compiler's cache.
		err := r.commit(ctx, map[string]string{
			"repo/p0/p.go": fmt.Sprintf(codeFormat, fmt.Sprintf("(items + 9 /* round %d */)", round)), "repo/p0/p_test.go": fmt.Sprintf(testFormat, 25, 3) + fmt.Sprintf("\nconst round = %d\n", round),
		})
		if err != nil {
			return err
		}
		proof, check, err := r.timeProof(ctx, fmt.Sprint("HEAD~", round+1))
		if err != nil {
			return err
		}
		if round > 0 {
			proofs, checks = append(proofs, proof), append(checks, check)
		}
	}
	return report(os.Stdout, side{"the whole proof", proofs}, side{"one run of the checks", checks}, allowedProofRatio)
}

// timeProof refuses a proof that left out any of the work.
func (r *rig) timeProof(ctx context.Context, base string) (proof, checks time.Duration, err error) {
	printed, err := r.output(ctx, r.factory, "verify", "--base", base, "--json")
	var verified controller.Verified
	if err == nil {
		err = json.Unmarshal(printed, &verified)
	}
	if err != nil {
		return 0, 0, err
	}
	_, missing := os.Stat(filepath.Join(verified.Dir, "change", "base-tests"))
	if missing != nil || verified.Proof.Status != record.Proven || verified.Proof.After.Passed != packages ||
		verified.Proof.Reach == nil || verified.Proof.Reach.Covered == 0 || verified.Proof.Reach.Tried == 0 || verified.Proof.Reach.OutOfTime {
		return 0, 0, fmt.Errorf("the change was not proven, with the base's tests, coverage and mutants:\n%s", printed)
	}
	for _, check := range verified.Checks.Results {
		checks += time.Duration(check.Seconds * float64(time.Second))
	}
	return time.Duration(verified.Proof.Seconds * float64(time.Second)), checks, nil
}
