package rollout

import "context"

// approve asks once. From here on the new lock and module stay.
func (r *run) approve(ctx context.Context) error {
	if err := r.refusal.orNil(); err != nil {
		return err
	}
	if r.approved = r.hasWork(); r.approved {
		if err := r.ui.Confirm(ctx, "Apply this?", "yes"); err != nil {
			return err
		}
		if err := r.recheckIDs(ctx); err != nil {
			return err
		}
	}
	return r.keepFiles()
}
