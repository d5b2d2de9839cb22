package standin

import (
	"crypto/sha1"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"
)

const bucket = "cloud-bucket"

// blob is a row of local_dns_blobs, joined with its row of blobs.
type blob struct {
	ID          int64          `db:"id"`
	BlobID      sql.NullInt64  `db:"blob_id"`
	Version     sql.NullInt64  `db:"version"`
	BlobstoreID sql.NullString `db:"blobstore_id"`
	Digest      sql.NullString `db:"sha1"`
}

const selectBlobs = "SELECT d.id, d.blob_id, d.version, b.blobstore_id, b.sha1 FROM local_dns_blobs d LEFT JOIN " +
	"blobs b ON b.id = d.blob_id"

// ObjectPath returns where a blobstore object lies, relative to the root.
func (d *Director) ObjectPath(id string) string {
	if d.CloudBlobstore {
		return bucket + "/" + id
	}
	return fmt.Sprintf("store/blobstore/store/%02x/%s", sha1.Sum([]byte(id))[0], id)
}

func (d *Director) upload(content recordsFile, version int64) (blob, error) {
	if d.isDown("blobstore_nginx") {
		return blob{}, errors.New("failed to create object: connection refused")
	}
	if d.FailUploads.Load() {
		return blob{}, errors.New("failed to create object: 507 Insufficient Storage")
	}
	content.Version = version
	text, err := json.Marshal(content)
	if err != nil {
		return blob{}, err
	}
	id := uuid.NewString()
	return blob{
		Version: sql.NullInt64{Int64: version, Valid: true}, BlobstoreID: sql.NullString{String: id, Valid: true},
		Digest: sql.NullString{String: d.digest(text), Valid: true},
	}, d.Write(d.ObjectPath(id), string(text))
}

// passesDigest takes either form, as an agent does.
func passesDigest(text []byte, digest string) bool {
	return digest == fmt.Sprintf("%x", sha1.Sum(text)) || digest == fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

func (d *Director) digest(text []byte) string {
	if d.DB.Release.Major() < 269 {
		return fmt.Sprintf("%x", sha1.Sum(text))
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
