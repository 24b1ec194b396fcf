"""The words in a column's name or label that the guard against identifying columns goes by."""

import re

from reticent.tables import names
from reticent.tables.names import vocabulary

EMAIL = vocabulary("email mail emailaddress courriel correo")
PHONE = vocabulary(
    "phone telephone tel mobile cellphone fax telefon telefono handy phonenumber msisdn cell cellular mob landline "
    "whatsapp gsm celular movil portable telefoon mobil telnr telno phoneno mobileno cellno contactno contactnumber "
    "contactnum contact homephone workphone handynummer telefonnummer rufnummer"
)
PERSONAL_NAME = vocabulary(
    "firstname lastname fullname surname forename givenname familyname middlename maidenname fname lname nickname "
    "initials username vorname nachname familienname prenom apellido apellidos cognome achternaam voornaam createdby "
    "updatedby modifiedby 姓名 氏名 名前 이름 фио имя фамилия"
)
NAME = PERSONAL_NAME | vocabulary("name names nom nombre nome naam")
ADDRESS = vocabulary("address addr street strasse adresse anschrift direccion indirizzo")
ID = vocabulary(
    "id ids uid uuid guid pid identifier identification ssn nino mrn nhs bsn cpf dni passport iban licence license "
    "imei vin login token pseudonym rownames userid visitorid customerid clientid patientid personid memberid "
    "subjectid studentid employeeid empid custid caseid accountid recordid sessionid deviceid orderid hhid respid seqn "
    "socialsecurity kundennummer matrikelnummer personalnummer usubjid subjid patid ptid"
)
TEXT = vocabulary(
    "note notes comment comments remark remarks freetext narrative bemerkung kommentar "
    "freitext verbatim specify othertext qtext openended"
)
PLACE = vocabulary("lat latitude lon lng longitude gps geohash easting northing")
DATE = vocabulary("dob birthdate dateofbirth birthday geburtsdatum date")
MOMENT = vocabulary("ts time timestamp datetime epoch unix unixtime at")

WHO = vocabulary(
    "patient person customer client member user subject participant respondent employee student account household "
    "case record visitor donor holder doctor physician owner card policy badge staff pupil applicant serial ticket "
    "order invoice"
)
NUMBERED = vocabulary("no nr num number nummer key ref code")
RUN_TOGETHER = re.compile(
    r"(?:emp|empl|employee|cust|customer|pat|patient|hosp|per|pers|person|acc|acct|mem|member|stud|staff|case|client)"
    r"(?:no|nr|num|number|id|key)"
)
CLASSIFICATIONS = names.CODE - {"code"}
THINGS = vocabulary(
    "product item drug country city state region county district category class brand model department dept test "
    "disease diagnosis species file job course plan colour color month day group team type variable event "
    "form instrument"
)
# As in gender_id: the key of a short list, which tells no more than the attribute itself.
ATTRIBUTES = THINGS | vocabulary(
    "gender sex race ethnicity ethnic marital education occupation religion language nationality status concept "
    "level grade stage arm treatment unit disposition source currency"
)
MEASURES = vocabulary(
    "income salary wage wages pay earnings amount price cost costs charge charges fee revenue sales spend balance "
    "value total sum count weight wgt fnlwgt score population area gain loss debt loan credit rent duration steps "
    "distance rate ratio pct percent per of minutes calls years platelets mileage expend expenditure expenditures "
    "expense expenses spending spent amt payment payments budget profit turnover assets wealth savings tax taxes "
    "benefit benefits premium bonus gdp gnp pop volume betrag kosten umsatz einkommen age year height days"
)
# As in "How often do you use e-mail?": the label asks about the thing, and the answers are not the thing itself.
ASKING_ABOUT = vocabulary("how often use used uses using have has do does did whether satisfied important prefer")
