package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"filippo.io/age"
)

// EtcdBackup is the etcd-backup add-on.
type EtcdBackup struct {
	Block
	Bucket    Value[DNSName]   `hcl:"bucket,required" doc:"The S3 bucket, which must exist."`
	Endpoint  Value[URL]       `hcl:"endpoint" unset:"Amazon's" doc:"The URL of the S3 service."`
	Region    Value[Text]      `hcl:"region" default:"us-east-1" doc:"The bucket's region."`
	Schedule  Value[Schedule]  `hcl:"schedule" default:"0 */6 * * *" doc:"When a snapshot is taken, in cron's form and in UTC."`
	Recipient Value[Recipient] `hcl:"recipient,required" doc:"The age public key that the snapshots are encrypted for."`
	Secret    Value[DNSName]   `hcl:"secret,required" doc:"The secret block with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."`
}

// Schedule is that of a CronJob.
type Schedule string

var scheduleSyntax = regexp.MustCompile(`^(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|([\d*?/,-]+ ){3}[\w*?/,-]+ [\w*?/,-]+)$`)

// UnmarshalText checks the form. Kubernetes checks the numbers.
func (s *Schedule) UnmarshalText(text []byte) error {
	if *s = Schedule(strings.ToLower(strings.Join(strings.Fields(string(text)), " "))); !scheduleSyntax.MatchString(string(*s)) {
		return fmt.Errorf(`%q is not a schedule: write minute, hour, day, month and weekday, as in "30 2 * * *", or "@daily"`, text)
	}
	return nil
}

// Recipient is an age public key.
type Recipient string

// UnmarshalText never repeats the text, which may be the private key.
func (r *Recipient) UnmarshalText(text []byte) error {
	*r = Recipient(strings.ToLower(string(text)))
	if _, err := age.ParseX25519Recipient(string(*r)); err != nil {
		return errors.New(`this is not an age public key, which begins with age1: "age-keygen -y" prints the one of your key`)
	}
	return nil
}
