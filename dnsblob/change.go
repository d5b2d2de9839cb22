package dnsblob

import "slices"

// The tables that a plan may change.
const (
	BlobsTable   = "local_dns_blobs"
	RecordsTable = "local_dns_records"
)

// RecordRow is an exact image of a row of local_dns_records.
type RecordRow struct {
	ID            int64   `json:"id" db:"id"`
	IP            string  `json:"ip" db:"ip"`
	AZ            *string `json:"az" db:"az"`
	InstanceGroup *string `json:"instance_group" db:"instance_group"`
	Network       *string `json:"network" db:"network"`
	Deployment    *string `json:"deployment" db:"deployment"`
	InstanceID    *int64  `json:"instance_id" db:"instance_id"`
	AgentID       *string `json:"agent_id" db:"agent_id"`
	Domain        *string `json:"domain" db:"domain"`
	LinksJSON     *string `json:"links_json" db:"links_json"`
}

// Equal compares every column.
func (r RecordRow) Equal(o RecordRow) bool {
	return r.ID == o.ID && r.IP == o.IP && same(r.AZ, o.AZ) && same(r.InstanceGroup, o.InstanceGroup) &&
		same(r.Network, o.Network) && same(r.Deployment, o.Deployment) && same(r.InstanceID, o.InstanceID) &&
		same(r.AgentID, o.AgentID) && same(r.Domain, o.Domain) && same(r.LinksJSON, o.LinksJSON)
}

// Row is an image of a row in a table that a plan may change.
type Row[R BlobRow | RecordRow] interface {
	BlobRow | RecordRow
	Equal(R) bool
	key() int64
}

func (r BlobRow) key() int64   { return r.ID }
func (r RecordRow) key() int64 { return r.ID }

// Change is one row before and after. Nil means that the row is absent.
type Change[R Row[R]] struct {
	Table  string `json:"table"`
	ID     int64  `json:"id"`
	Before *R     `json:"before"`
	After  *R     `json:"after"`
	Why    string `json:"why"`
}

// Changes are changes to one table.
type Changes[R Row[R]] []Change[R]

// IDs returns the ids of the rows.
func (c Changes[R]) IDs() []int64 {
	ids := make([]int64, len(c))
	for i, change := range c {
		ids[i] = change.ID
	}
	return ids
}

// Deleted returns the changes that delete a row.
func (c Changes[R]) Deleted() Changes[R] {
	return slices.DeleteFunc(slices.Clone(c), func(change Change[R]) bool { return change.After != nil })
}

func (c Changes[R]) inverse() (inverse Changes[R]) {
	for _, change := range c {
		change.Before, change.After = change.After, change.Before
		change.Why = "It goes back to what the journal recorded."
		inverse = append(inverse, change)
	}
	return inverse
}

// Progress sorts a plan's rows by what the database now holds.
type Progress struct {
	Before, After, Other []int64
}

func (c Changes[R]) measure(current []R, progress *Progress) {
	rows := make(map[int64]*R, len(current))
	for i, row := range current {
		rows[row.key()] = &current[i]
	}
	for _, change := range c {
		switch now := rows[change.ID]; {
		case sameRow(now, change.Before):
			progress.Before = append(progress.Before, change.ID)
		case sameRow(now, change.After):
			progress.After = append(progress.After, change.ID)
		default:
			progress.Other = append(progress.Other, change.ID)
		}
	}
}

func sameRow[R Row[R]](a, b *R) bool { return a == b || a != nil && b != nil && (*a).Equal(*b) }
