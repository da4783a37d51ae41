"""A private CA, and a certificate from it for 127.0.0.1."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def issue(folder, name):
    """The CA's file, and one with the certificate and its key."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def certificate(subject, public_key, *extensions):
        builder = x509.CertificateBuilder(
            x509.Name.from_rfc4514_string(f"CN={name} CA"),
            x509.Name.from_rfc4514_string(f"CN={subject}"),
            public_key,
            x509.random_serial_number(),
            datetime.now(UTC) - timedelta(hours=1),
            datetime.now(UTC) + timedelta(days=1),
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(public_key),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            builder = builder.add_extension(extension, extension not in identifiers)
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    ca_file, own_file = folder / f"{name}-ca.pem", folder / f"{name}.pem"
    authority = x509.BasicConstraints(True, None)
    ca_file.write_bytes(certificate(f"{name} CA", ca_key.public_key(), authority, signs))
    own_file.write_bytes(certificate(name, key.public_key(), names) + secret)
    return ca_file, own_file
