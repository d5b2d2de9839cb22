package trait

// These reasons for skipping a check say only what the command was not given. They are no news to the operator.
const (
	NoVMs        = "The VMs were not checked. Add --vms."
	NoRecords    = "No VM's records.json was read. Add --vms or --records."
	NoName       = "No name was looked up. Add --name."
	NoDatabase   = "The director's database was not read."
	NoDirectorVM = "The director VM's own health can be read only there."
	NoSyncDNSLog = "monit and the sync-dns logs can be read only on the director VM."
	NoSettings   = "Neither director.yml nor the API gave the DNS settings."
	OnlyOneVM    = "One VM's records.json was read, and it is not damaged. Only the director can show whether it is the latest."
)

// Needs says what would let a check run that was skipped for one of those reasons. For any other it returns "".
func Needs(reason string) string {
	switch reason {
	case NoVMs, NoRecords:
		return "--vms"
	case NoName:
		return "--name"
	case NoDatabase, NoDirectorVM, NoSyncDNSLog, NoSettings, OnlyOneVM:
		return "the director VM"
	}
	return ""
}
